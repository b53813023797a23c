#include "dat/cache/ledger.hpp"

#include <algorithm>

#include "dat/os/heap/heap.hpp"

namespace dapple::cache {

Ledger::~Ledger() {
  while (Entry* entry = spare_.pop()) os::destroy(entry);
}

std::size_t Ledger::hold_overlapping(Range range, std::span<const DAT_CACHE_REGION*> regions) {
  std::size_t count = 0;
  index_.for_each_overlapping(range, [&](const Entry& entry) {
    if (is_available(entry) && count++ < regions.size()) regions[count - 1] = &entry.region;
  });
  if (count > regions.size()) return count;
  regions = regions.first(count);
  std::sort(regions.begin(), regions.end(), [](auto* one, auto* other) { return one->address < other->address; });
  for (const DAT_CACHE_REGION* region : regions) hold(Entry::of(*region));
  return count;
}

Entry* Ledger::open(Range pages, DAT_MEM_PRIV_FLAGS rights) {
  const auto entries = static_cast<std::size_t>(stats_.regions + 1);
  if (!index_.reserve(entries) || !evictable_.reserve(entries)) return nullptr;
  Entry* entry = spare_.empty() ? os::Make<Entry>{}().release() : new (spare_.pop()) Entry;
  if (entry == nullptr) return nullptr;
  entry->region.address = pages.first;
  entry->region.length = pages.size();
  entry->region.privileges = rights;
  index_.insert(*entry);
  hold(*entry);
  ++stats_.regions;
  stats_.bytes += pages.size();
  return entry;
}

void Ledger::abandon(Entry& entry) {
  if (entry.indexed) index_.remove(entry);
  entry.holds = 0;
  --stats_.regions_in_use;
  stats_.bytes_in_use -= entry.region.length;
  close(entry);
}

void Ledger::drop(Entry& entry) {
  index_.remove(entry);
  evictable_.remove(entry);
  if (entry.holds == 0) stale_.push(entry);
}

void Ledger::invalidate(Range range) {
  index_.for_each_overlapping(range, [this](Entry& entry) {
    drop(entry);
    ++stats_.invalidations;
  });
}

bool Ledger::evict() {
  Entry* entry = evictable_.oldest_idle();
  if (entry == nullptr) return false;
  drop(*entry);
  ++stats_.evictions;
  return true;
}

void Ledger::close(Entry& entry) {
  --stats_.regions;
  stats_.bytes -= entry.region.length;
  spare_.push(entry);
}

void Ledger::retry_stuck() {
  while (Entry* entry = stuck_.pop()) stale_.push(*entry);
}

}  // namespace dapple::cache
