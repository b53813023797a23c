// A cache's record of what is registered, what is in use and what must be deregistered. It makes no DAT call and has no
// lock.
//
// An entry is "held" while the program uses its region, and "indexed" while a lookup can find it. open() makes an entry
// that is both, and the caller then registers its memory. Invalidation or eviction takes it out of the index. Once it
// is neither held nor indexed it is "stale", and waits for the caller to deregister it and call close().
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "dat/cache/entry.hpp"
#include "dat/cache/eviction_queue.hpp"
#include "dat/cache/range_index.hpp"

namespace dapple::cache {

class Ledger {
 public:
  explicit Ledger(DAT_VLEN max_bytes) { stats_.max_bytes = max_bytes; }
  Ledger(const Ledger&) = delete;
  // Every entry must have been closed.
  ~Ledger();

  const DAT_CACHE_STATS& stats() const { return stats_; }

  // Counts a hit if it finds one.
  Entry* hold_covering(Range range, std::uint32_t rights) {
    Entry* entry = index_.find_covering(range, [=](const Entry& candidate) {
      return is_available(candidate) && (rights & ~static_cast<std::uint32_t>(candidate.region.privileges)) == 0;
    });
    if (entry == nullptr) return nullptr;
    hold(*entry);
    ++stats_.hits;
    return entry;
  }
  void count_miss() { ++stats_.misses; }
  // Returns how many entries overlap the range, and holds them only if they all fit in `regions`.
  std::size_t hold_overlapping(Range range, std::span<const DAT_CACHE_REGION*> regions);

  bool is_held(const Entry& entry) const { return entry.holds != 0 && entry.holder == this && entry.registered; }
  void release(Entry& entry) {
    if (--entry.holds != 0) return;
    --stats_.regions_in_use;
    stats_.bytes_in_use -= entry.region.length;
    entry.last_used = ++clock_;
    if (entry.indexed) [[likely]] {
      evictable_.offer(entry);
    } else {
      stale_.push(entry);
    }
  }

  // The entry is indexed at once, so that an invalidation during its registration finds it. Null if memory ran out.
  Entry* open(Range pages, DAT_MEM_PRIV_FLAGS rights);
  // For an entry whose registration failed.
  void abandon(Entry& entry);

  void invalidate(Range range);
  // Makes the least recently used idle entry stale. False if there is none.
  bool evict();

  bool has_stale() const { return !stale_.empty(); }
  Entry* take_stale() { return stale_.pop(); }
  void close(Entry& entry);
  // For a stale entry that could not be deregistered. It is stale again after retry_stuck().
  void set_aside(Entry& entry) { stuck_.push(entry); }
  void retry_stuck();

 private:
  static bool is_available(const Entry& entry) { return entry.registered && entry.holds != UINT32_MAX; }

  void hold(Entry& entry) {
    if (entry.holds++ != 0) return;
    entry.holder = this;
    ++stats_.regions_in_use;
    stats_.bytes_in_use += entry.region.length;
  }
  void drop(Entry& entry);

  DAT_CACHE_STATS stats_{};
  std::uint64_t clock_ = 0;
  Chain stale_;
  Chain stuck_;
  Chain spare_;  // Closed entries are kept, so that releasing one again is an error and not a crash.
  EvictionQueue evictable_;
  RangeIndex index_;
};

}  // namespace dapple::cache
