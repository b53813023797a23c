// The heap's store of memory: slots in size classes, cut from spans, which are cut from anonymous mappings.
//
// Every slot begins within kSpanAlignment bytes of its span's header, so masking its address finds its class and no
// slot needs a header of its own. A page is first touched by whoever uses it.
//
// Memory goes back to the system by raw system calls, which no memory hook sees. A huge slot has a mapping of its own.
// Free large slots keep their pages only up to a small total. Smaller ones are kept for reuse.
//
// The caller provides the lock. A fork may still copy an operation half done, so the stores are ordered such that
// stopping after any of them loses memory at worst.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace dapple::os {

class Slots {
 public:
  static constexpr std::size_t kLargestAlignment = 4096;
  static constexpr std::size_t kLargestSize = SIZE_MAX / 4 + 1;
  static constexpr std::size_t kSmallClasses = 16;  // Up to 256 bytes.
  static constexpr std::size_t kSmallestLarge = std::size_t{16} << 10;
  static constexpr std::size_t kSmallestHuge = std::size_t{512} << 10;

  struct Span {
    std::uint64_t magic;
    const Slots* owner;
    std::size_t slot_size;
    std::uint32_t size_class;
    std::uint32_t first_slot;  // Its offset from this header.

    bool is_intact() const { return magic == kMagic; }
    // The start of the slot that `inside` points into.
    void* slot_of(const void* inside) const;
  };

  static const Span& span_of(const void* inside) {
    return *reinterpret_cast<const Span*>(reinterpret_cast<std::uintptr_t>(inside) & ~(kSpanAlignment - 1));
  }

  // Classes are 16 bytes apart up to 256, and then eight to each doubling. A size that is a multiple of a power of
  // two falls in a class whose slots are aligned to it, up to kLargestAlignment. `size` is from 1 to kLargestSize.
  static constexpr std::size_t class_of(std::size_t size) {
    const auto shift = static_cast<std::size_t>(std::bit_width((size - 1) | 0xff)) - 4;
    return ((shift - 4) << 3) + ((size - 1) >> shift);
  }
  static constexpr std::size_t size_of(std::size_t size_class) {
    return size_class < 8 ? (size_class + 1) << 4 : ((size_class & 7) + 9) << ((size_class >> 3) + 3);
  }

  // Maps the first arena. Until that has succeeded take() fails.
  [[nodiscard]] bool create();
  bool created() const { return created_; }

  // For a class below the large ones. Null if no slot of it has been given back.
  void* reuse(std::size_t size_class) {
    FreeSlot* slot = free_[size_class];
    if (slot != nullptr) free_[size_class] = slot->next;
    return slot;
  }
  // Null when memory runs out.
  void* take(std::size_t size_class);
  // Overwrites the slot's first two words, and a large slot may lose all else beyond its first page.
  void give_back(void* slot, std::size_t size_class) {
    if (size_class >= class_of(kSmallestLarge)) [[unlikely]] {
      release_pages(*static_cast<FreeSlot*>(slot), size_of(size_class));
    }
    static_cast<FreeSlot*>(slot)->next = free_[size_class];
    keep_order();
    free_[size_class] = static_cast<FreeSlot*>(slot);
  }

  // These two are for huge slots, and need no lock. The first takes the place of give_back().
  static void unmap(void* slot);
  // Moves the slot's pages into one of another huge class, without touching them. Null, with nothing changed, on
  // failure.
  static void* remap(void* slot, std::size_t size_class);

 private:
  static constexpr std::uint64_t kMagic = 0x6461'7070'6c65'0001;
  static constexpr std::size_t kSpanAlignment = std::size_t{64} << 10;
  static constexpr std::size_t kArenaSize = std::size_t{2} << 20;  // And that of a huge page.
  static constexpr std::size_t kSpansBeforeHugePages = 16;
  static constexpr std::size_t kClasses = 8 * 8 * sizeof(std::size_t);

  struct FreeSlot {
    FreeSlot* next;
    std::size_t kept_bytes;  // Of a large slot: what it adds to idle_bytes_.
  };

  // Memory that has never been handed out.
  class Unused {
   public:
    // Null if there is too little.
    char* cut(std::size_t size);
    void refill(char* start, std::size_t size);

   private:
    char* start_ = nullptr;
    std::size_t size_ = 0;
  };

  // To the thread that makes the stores, a fork by another is like a signal.
  static void keep_order() { std::atomic_signal_fence(std::memory_order_seq_cst); }
  static char* map(std::size_t size, bool huge_pages);
  static std::size_t huge_span_size(std::size_t slot_size);
  char* cut_span(std::size_t size, std::size_t size_class);
  bool add_span(std::size_t size_class);
  void release_pages(FreeSlot& slot, std::size_t size);

  FreeSlot* free_[kClasses] = {};
  Unused unused_[kClasses];
  Unused arena_;
  Unused huge_arena_;
  std::size_t small_spans_[kSmallClasses] = {};
  std::size_t idle_bytes_ = 0;  // In free large slots that have kept their pages.
  bool created_ = false;
};

constexpr std::size_t round_up(std::size_t size, std::size_t power_of_two) {
  return (size + power_of_two - 1) & ~(power_of_two - 1);
}

}  // namespace dapple::os
