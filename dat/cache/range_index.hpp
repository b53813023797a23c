// Finds entries by address, at a cost that does not grow with their number. They may overlap.
//
// An entry's level is the smallest power of two that is at least its length. Each level divides the address space into
// cells of that size, and an entry is hashed by the cell in which it begins. So an entry that holds some byte begins,
// at its own level, in that byte's cell or in the one before.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "dat/cache/entry.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple::cache {

class RangeIndex {
 public:
  static constexpr std::uint64_t kLongestEntry = std::uint64_t{1} << 63;

  [[nodiscard]] bool reserve(std::size_t entries);
  // reserve() must have made room for it.
  void insert(Entry& entry);
  void remove(Entry& entry);

  // Any entry that covers the range and is accepted, trying the smaller ones first.
  template <typename Accept>
  Entry* find_covering(Range range, Accept accept) const {
    const unsigned lowest = level_of(range);
    for (std::uint64_t levels = lowest < kLevels ? levels_ >> lowest << lowest : 0; levels != 0; levels &= levels - 1) {
      const auto level = static_cast<unsigned>(std::countr_zero(levels));
      for (const std::uint64_t cell : {range.first >> level, (range.first >> level) - 1}) {
        for (Entry* entry = buckets_[bucket_of(level, cell)]; entry != nullptr; entry = entry->next) {
          if (entry->range().covers(range) && accept(*entry)) return entry;
        }
      }
    }
    return nullptr;
  }

  // `visit` may remove the entry that it is given.
  template <typename Visit>
  void for_each_overlapping(Range range, Visit visit) const {
    if (levels_ == 0) return;
    const auto visit_bucket = [&](Entry* entry, auto belongs) {
      while (entry != nullptr) {
        Entry& current = *std::exchange(entry, entry->next);
        if (current.range().overlaps(range) && belongs(current)) visit(current);
      }
    };
    if ((range.last - range.first) >> std::countr_zero(levels_) >= buckets_.size()) {
      for (Entry* first : buckets_) visit_bucket(first, [](const Entry&) { return true; });
      return;
    }
    for (std::uint64_t levels = levels_; levels != 0; levels &= levels - 1) {
      const auto level = static_cast<unsigned>(std::countr_zero(levels));
      for (std::uint64_t cell = (range.first >> level) - 1; cell != (range.last >> level) + 1; ++cell) {
        // Two cells may share a bucket.
        visit_bucket(buckets_[bucket_of(level, cell)], [=](const Entry& entry) {
          return level_of(entry.range()) == level && entry.region.address >> level == cell;
        });
      }
    }
  }

 private:
  static constexpr unsigned kLevels = 64;

  static unsigned level_of(Range range) { return static_cast<unsigned>(std::bit_width(range.last - range.first)); }
  std::size_t bucket_of(unsigned level, std::uint64_t cell) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
    return static_cast<std::size_t>((cell + (std::uint64_t{level} << 52)) * kGoldenRatio >> hash_shift_);
  }
  Entry*& bucket_of(const Entry& entry);
  void link(Entry& entry);

  os::Array<Entry*> buckets_;
  unsigned hash_shift_ = 0;
  std::uint64_t levels_ = 0;  // A bit for each level that has entries.
  std::uint32_t level_counts_[kLevels] = {};
};

}  // namespace dapple::cache
