// Finds the idle entry that was used longest ago, at no cost to a cache hit.
//
// Moving an entry in a list at every hit would touch its neighbours, which among many entries means misses in the
// CPU's cache. So this is a binary heap, ordered by a copy of each entry's `last_used` that may be out of date. The
// copy is refreshed only at the top. Times only grow, so once the top's copy is current, no other entry can be older.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dat/cache/entry.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple::cache {

class EvictionQueue {
 public:
  [[nodiscard]] bool reserve(std::size_t entries);

  // Call it whenever an entry becomes idle. reserve() must have made room for it.
  void offer(Entry& entry) {
    if (entry.queue_position == Entry::kUnqueued) [[unlikely]] {
      add(entry);
    }
  }
  // Does nothing to an entry that is not queued.
  void remove(Entry& entry);
  // Null if none is idle.
  Entry* oldest_idle();

 private:
  struct Item {
    std::uint64_t seen_time;
    Entry* entry;
  };

  void add(Entry& entry);
  void put(std::size_t position, Item item);
  // Fills the hole at `position`, moving it up or down to where `item` belongs.
  void sift(std::size_t position, Item item);

  os::Array<Item> items_;  // Only the first `count_` are in use.
  std::size_t count_ = 0;
};

}  // namespace dapple::cache
