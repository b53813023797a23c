#include "dat/os/heap/heap.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "dat/os/base/environment.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/heap/checked_heap.hpp"
#include "dat/os/heap/memory_tools.hpp"
#include "dat/os/heap/slots.hpp"

// A program may export this. Under DAT_HEAP_DEBUG=1 an allocation fails if it returns non-zero.
extern "C" [[gnu::weak, gnu::visibility("default")]] int dat_heap_should_fail(std::size_t size, const char* file,
                                                                              int line);

namespace dapple::os {
namespace {

constinit SpinLock lock;  // Guards the three below. A leaf.
constinit Slots slots;
constinit CheckedHeap checked(slots);
constinit HeapUsage usage{};  // Its bytes in use include the parked blocks.

// One freed block of each small class waits here for the next allocation, which then needs no lock.
constinit std::atomic<void*> parked[Slots::kSmallClasses] = {};

// Fixed at load.
bool debugging = false;
bool checking = false;

// Returns the bytes in use, and raises the peak to them.
[[gnu::noinline]] std::size_t take_stock() {
  std::size_t bytes = usage.bytes_in_use;
  for (std::size_t size_class = 0; size_class < Slots::kSmallClasses; ++size_class) {
    if (parked[size_class].load(std::memory_order_relaxed) != nullptr) bytes -= Slots::size_of(size_class);
  }
  usage.peak_bytes = std::max(usage.peak_bytes, bytes);
  return bytes;
}

void count_allocated(std::size_t size) {
  usage.bytes_in_use += size;
  if (usage.bytes_in_use > usage.peak_bytes) take_stock();
}

// Parks `block`, or nothing, and returns what was parked. Looking first would cost as much as the exchange.
void* swap_with_parked(std::size_t size_class, void* block) {
  return size_class < Slots::kSmallClasses ? parked[size_class].exchange(block, std::memory_order_acq_rel) : block;
}

// Taking the lock before a fork would hold it while libc takes the allocator's, and a hook takes them the other way.
void recover_after_fork() {
  if (!lock.try_lock()) checked.forget_lists();
  lock.unlock();
}

[[gnu::constructor(101)]] void create_heap() {
  debugging = number_variable("DAT_HEAP_DEBUG", 0, 1).value_or(0) == 1;
  checking = debugging || tools::are_watching();
  int error = pthread_atfork(nullptr, nullptr, recover_after_fork);
  if (error == 0 && !slots.create()) error = errno;
  if (error != 0) log_error("cannot create the private heap: %s", describe(error));
}

[[gnu::noinline]] void* allocate_checked(std::size_t size, std::size_t alignment, Origin origin) {
  if (debugging && dat_heap_should_fail != nullptr && dat_heap_should_fail(size, origin.file, origin.line) != 0) {
    return nullptr;
  }
  Guard guard(lock);
  void* block = checked.allocate(size, std::max(alignment, kDefaultAlignment), origin);
  if (block != nullptr) count_allocated(size);
  return block;
}

[[gnu::noinline]] void release_checked(void* block) {
  Guard guard(lock);
  usage.bytes_in_use -= checked.release(block);
}

bool is_huge(std::size_t size_class) { return size_class >= Slots::class_of(Slots::kSmallestHuge); }

[[gnu::noinline]] void release_huge(void* block) {
  {
    Guard guard(lock);
    usage.bytes_in_use -= Slots::span_of(block).slot_size;
  }
  Slots::unmap(block);
}

// Copying would make every page resident, and for a moment twice over.
void* reallocate_huge(void* block, std::size_t size_class) {
  const std::size_t old_size = Slots::span_of(block).slot_size;
  Guard guard(lock);
  void* moved = Slots::remap(block, size_class);
  if (moved == nullptr) return nullptr;
  usage.bytes_in_use -= old_size;
  count_allocated(Slots::size_of(size_class));
  return moved;
}

std::optional<std::size_t> usable_size(void* block) {
  if (!checking) return Slots::span_of(block).slot_size;
  Guard guard(lock);
  return checked.size_of(block);
}

}  // namespace

bool heap_ready() { return slots.created(); }

void* allocate(std::size_t size, std::size_t alignment, Origin origin) {
  if (size > Slots::kLargestSize || alignment > Slots::kLargestAlignment) [[unlikely]] {
    return nullptr;
  }
  if (checking) [[unlikely]] {
    return allocate_checked(size, alignment, origin);
  }
  const std::size_t size_class = Slots::class_of(round_up(std::max<std::size_t>(size, 1), alignment));
  if (void* block = swap_with_parked(size_class, nullptr)) return block;
  Guard guard(lock);
  void* block = size_class < Slots::class_of(Slots::kSmallestLarge) ? slots.reuse(size_class) : nullptr;
  if (block == nullptr) [[unlikely]] {
    block = slots.take(size_class);
    if (block == nullptr) return nullptr;
  }
  count_allocated(Slots::span_of(block).slot_size);
  return block;
}

void release(void* block) {
  if (block == nullptr) return;
  if (checking) [[unlikely]] {
    return release_checked(block);
  }
  const Slots::Span& span = Slots::span_of(block);
  if (is_huge(span.size_class)) [[unlikely]] {
    return release_huge(block);
  }
  block = swap_with_parked(span.size_class, block);
  if (block == nullptr) return;
  Guard guard(lock);
  slots.give_back(block, span.size_class);
  usage.bytes_in_use -= span.slot_size;
}

void* reallocate(void* block, std::size_t size, Origin origin) {
  if (block == nullptr) return allocate(size, kDefaultAlignment, origin);
  const std::optional<std::size_t> old_size = usable_size(block);
  if (!old_size) return nullptr;
  if (!checking && size <= *old_size && size >= *old_size / 2) return block;
  if (!checking && *old_size >= Slots::kSmallestHuge && size >= Slots::kSmallestHuge && size <= Slots::kLargestSize) {
    if (void* moved = reallocate_huge(block, Slots::class_of(size))) return moved;
  }
  void* moved = allocate(size, kDefaultAlignment, origin);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(size, *old_size));
  release(block);
  return moved;
}

char* duplicate(const char* text, Origin origin) {
  const std::size_t size = std::strlen(text) + 1;
  void* copy = allocate(size, kDefaultAlignment, origin);
  return static_cast<char*>(copy == nullptr ? nullptr : std::memcpy(copy, text, size));
}

HeapUsage heap_usage() {
  Guard guard(lock);
  const std::size_t bytes_in_use = take_stock();
  return {bytes_in_use, usage.peak_bytes};
}

void report_leaks() {
  if (!debugging) return;
  Guard guard(lock);
  checked.report();
}

void keep_forever(void* block) {
  if (!checking || block == nullptr) return;
  Guard guard(lock);
  checked.keep_forever(block);
}

}  // namespace dapple::os
