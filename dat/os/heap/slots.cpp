#include "dat/os/heap/slots.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "dat/os/heap/memory_tools.hpp"

namespace dapple::os {
namespace {

constexpr std::size_t kHeaderRoom = 64;
constexpr std::size_t kMostIdleBytes = std::size_t{2} << 20;

// Returns the address, or -1.
long map_pages(std::size_t size) {
  const long arguments[] = {0, static_cast<long>(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0};
#if defined(__s390__)
  return syscall(SYS_mmap, arguments);
#elif defined(SYS_mmap2)
  return syscall(SYS_mmap2, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
#else
  return syscall(SYS_mmap, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
#endif
}

}  // namespace

void* Slots::Span::slot_of(const void* inside) const {
  const auto first = reinterpret_cast<std::uintptr_t>(this) + first_slot;
  const auto address = std::max(reinterpret_cast<std::uintptr_t>(inside), first);
  return reinterpret_cast<void*>(address - (address - first) % slot_size);
}

char* Slots::Unused::cut(std::size_t size) {
  if (size > size_) return nullptr;
  size_ -= size;
  keep_order();
  start_ += size;
  return start_ - size;
}

void Slots::Unused::refill(char* start, std::size_t size) {
  size_ = 0;
  keep_order();
  start_ = start;
  keep_order();
  size_ = size;
}

// libc's mmap may be hooked, by the very code that is calling us.
char* Slots::map(std::size_t size, bool huge_pages) {
  const std::size_t alignment = huge_pages ? kArenaSize : kSpanAlignment;
  const std::size_t padded = size + alignment;
  const long start = map_pages(padded);
  if (start == -1) return nullptr;
  syscall(SYS_madvise, start, padded, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  auto* aligned = reinterpret_cast<char*>(round_up(static_cast<std::uintptr_t>(start), alignment));
  const std::size_t before = static_cast<std::size_t>(aligned - reinterpret_cast<char*>(start));
  if (before != 0) syscall(SYS_munmap, start, before);
  syscall(SYS_munmap, aligned + size, alignment - before);
  tools::note_mapping(aligned, size);
  return aligned;
}

bool Slots::create() {
  char* start = map(kArenaSize, false);
  if (start != nullptr) arena_.refill(start, kArenaSize);
  created_ = start != nullptr;
  return created_;
}

// A huge page would make megabytes resident for the sake of one header, or of a deep queue that is barely used. Small
// slots fill their pages, though, and once there are many a look at one would miss the TLB.
char* Slots::cut_span(std::size_t size, std::size_t size_class) {
  if (size_class >= class_of(kSmallestHuge)) return map(size, false);
  const bool huge = size_class < kSmallClasses && ++small_spans_[size_class] > kSpansBeforeHugePages;
  Unused& arena = huge ? huge_arena_ : arena_;
  if (char* start = arena.cut(size)) return start;
  char* start = map(kArenaSize, huge);
  if (start != nullptr) arena.refill(start, kArenaSize);
  return arena.cut(size);
}

bool Slots::add_span(std::size_t size_class) {
  static_assert(sizeof(Span) <= kHeaderRoom && class_of(kLargestSize) < kClasses);
  const std::size_t slot_size = size_of(size_class);
  const std::size_t first_slot = std::clamp(slot_size & -slot_size, kHeaderRoom, kLargestAlignment);
  const std::size_t slots = std::max<std::size_t>((kSpanAlignment - first_slot) / slot_size, 1);
  const std::size_t size = round_up(first_slot + slots * slot_size, kSpanAlignment);

  char* start = cut_span(size, size_class);
  if (start == nullptr) return false;

  new (start)
      Span{kMagic, this, slot_size, static_cast<std::uint32_t>(size_class), static_cast<std::uint32_t>(first_slot)};
  unused_[size_class].refill(start + first_slot, slots * slot_size);
  return true;
}

void Slots::release_pages(FreeSlot& slot, std::size_t size) {
  slot.kept_bytes = idle_bytes_ + size <= kMostIdleBytes ? size : 0;
  idle_bytes_ += slot.kept_bytes;
  if (slot.kept_bytes != 0) return;
  const auto page = static_cast<std::size_t>(getpagesize());
  const auto start = reinterpret_cast<std::uintptr_t>(&slot);
  const std::uintptr_t first = round_up(start + kLargestAlignment, page);
  const std::uintptr_t end = (start + size) & ~(page - 1);
  if (first < end) syscall(SYS_madvise, first, end - first, MADV_DONTNEED);
}

std::size_t Slots::huge_span_size(std::size_t slot_size) {
  return round_up(kLargestAlignment + slot_size, kSpanAlignment);
}

void Slots::unmap(void* slot) {
  const Span& span = span_of(slot);
  syscall(SYS_munmap, &span, huge_span_size(span.slot_size));
}

void* Slots::remap(void* slot, std::size_t size_class) {
  Span span = span_of(slot);
  const std::size_t size = huge_span_size(size_of(size_class));
  // The kernel would choose an address that is not aligned, so one is reserved first.
  char* target = map(size, false);
  if (target == nullptr) return nullptr;
  if (syscall(SYS_mremap, &span_of(slot), huge_span_size(span.slot_size), size, MREMAP_MAYMOVE | MREMAP_FIXED,
              target) == -1) {
    // The reservation may be gone, and its addresses someone else's by now, so it is not unmapped.
    return nullptr;
  }
  span.slot_size = size_of(size_class);
  span.size_class = static_cast<std::uint32_t>(size_class);
  new (target) Span(span);
  return target + span.first_slot;
}

void* Slots::take(std::size_t size_class) {
  if (void* slot = reuse(size_class)) {
    if (size_class >= class_of(kSmallestLarge)) idle_bytes_ -= static_cast<FreeSlot*>(slot)->kept_bytes;
    return slot;
  }
  if (void* slot = unused_[size_class].cut(size_of(size_class))) return slot;
  return created_ && add_span(size_class) ? unused_[size_class].cut(size_of(size_class)) : nullptr;
}

}  // namespace dapple::os
