#include "dat/cache/range_index.hpp"

#include <algorithm>

namespace dapple::cache {

bool RangeIndex::reserve(std::size_t entries) {
  constexpr std::size_t kFewestBuckets = 64;
  // Twice as many buckets would shorten the chains, but would outgrow the CPU's cache sooner.
  const std::size_t count = std::bit_ceil(std::max(entries, kFewestBuckets));
  if (count <= buckets_.size()) return true;
  os::Array<Entry*> other;
  if (!other.resize(count)) return false;
  buckets_.swap(other);
  hash_shift_ = 64 - static_cast<unsigned>(std::countr_zero(count));
  for (Entry* entry : other) {
    while (entry != nullptr) link(*std::exchange(entry, entry->next));
  }
  return true;
}

Entry*& RangeIndex::bucket_of(const Entry& entry) {
  const unsigned level = level_of(entry.range());
  return buckets_[bucket_of(level, entry.region.address >> level)];
}

void RangeIndex::link(Entry& entry) { entry.next = std::exchange(bucket_of(entry), &entry); }

void RangeIndex::insert(Entry& entry) {
  link(entry);
  entry.indexed = true;
  const unsigned level = level_of(entry.range());
  ++level_counts_[level];
  levels_ |= std::uint64_t{1} << level;
}

void RangeIndex::remove(Entry& entry) {
  Entry** place = &bucket_of(entry);
  while (*place != &entry) place = &(*place)->next;
  *place = entry.next;
  entry.indexed = false;
  const unsigned level = level_of(entry.range());
  if (--level_counts_[level] == 0) levels_ &= ~(std::uint64_t{1} << level);
}

}  // namespace dapple::cache
