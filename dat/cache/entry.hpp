#pragma once

#include <dat2/dat_cache.h>

#include <cstdint>

namespace dapple::cache {

class Ledger;

// Both ends are included, so that a range can reach the end of the address space.
struct Range {
  std::uint64_t first;
  std::uint64_t last;

  static constexpr Range everything() { return {0, UINT64_MAX}; }
  std::uint64_t size() const { return last - first + 1; }
  bool covers(Range other) const { return first <= other.first && other.last <= last; }
  bool overlaps(Range other) const { return first <= other.last && other.first <= last; }
};

// One registration. It fills one line of the CPU's cache, and a hit touches no other entry.
struct alignas(64) Entry {
  static constexpr std::uint32_t kUnqueued = (1U << 30) - 1;

  // The program is given a pointer to `region`. That is the first member, so it also points to the entry.
  static Entry& of(const DAT_CACHE_REGION& region) {
    return *reinterpret_cast<Entry*>(const_cast<DAT_CACHE_REGION*>(&region));
  }
  Range range() const { return {region.address, region.address + region.length - 1}; }

  DAT_CACHE_REGION region{};
  Entry* next = nullptr;  // In a bucket of the index, or else in a Chain.
  union {
    std::uint64_t last_used = 0;  // While `holds` is zero.
    const Ledger* holder;         // While it is not.
  };
  std::uint32_t holds = 0;
  std::uint32_t queue_position : 30 = kUnqueued;
  std::uint32_t registered : 1 = false;
  std::uint32_t indexed : 1 = false;
};
static_assert(sizeof(Entry) == 64);

// A first-in, first-out list of entries that are not in the index.
class Chain {
 public:
  bool empty() const { return first_ == nullptr; }
  void push(Entry& entry) {
    entry.next = nullptr;
    (empty() ? first_ : last_->next) = &entry;
    last_ = &entry;
  }
  Entry* pop() {
    Entry* entry = first_;
    if (entry != nullptr) first_ = entry->next;
    return entry;
  }

 private:
  Entry* first_ = nullptr;
  Entry* last_ = nullptr;
};

}  // namespace dapple::cache
