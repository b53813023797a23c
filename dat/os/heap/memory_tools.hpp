// Tells AddressSanitizer, LeakSanitizer and valgrind about the private heap. Without them these do nothing.
#pragma once

#include <cstddef>

#ifdef HAVE_VALGRIND_MEMCHECK_H
#include <valgrind/memcheck.h>
#else
#define VALGRIND_GET_VBITS(...) 0
#define VALGRIND_MAKE_MEM_NOACCESS(...)
#define VALGRIND_MAKE_MEM_DEFINED(...)
#define VALGRIND_MALLOCLIKE_BLOCK(...)
#define VALGRIND_FREELIKE_BLOCK(...)
#endif

// Weak, so that an ordinary build of the library also serves a program that was built with a sanitizer.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(const volatile void*, std::size_t);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
[[gnu::weak, gnu::visibility("default")]] void __lsan_register_root_region(const void*, std::size_t);
}

namespace dapple::os::tools {

// Of valgrind's tools only memcheck answers this request, so a profiler sees the heap as it ordinarily runs.
inline bool are_watching() {
  [[maybe_unused]] char probe[2] = {};
  return __asan_poison_memory_region != nullptr || VALGRIND_GET_VBITS(&probe[0], &probe[1], 1) != 0;
}

// The heap holds the only pointers to some of the process heap's blocks, such as verbs objects.
inline void note_mapping(const void* start, std::size_t size) {
  if (__lsan_register_root_region != nullptr) __lsan_register_root_region(start, size);
}

inline void forbid(const void* start, std::size_t size) {
  if (__asan_poison_memory_region != nullptr) __asan_poison_memory_region(start, size);
  VALGRIND_MAKE_MEM_NOACCESS(start, size);
}

inline void allow(const void* start, std::size_t size) {
  if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(start, size);
  VALGRIND_MAKE_MEM_DEFINED(start, size);
}

inline void note_allocated(const void* block, std::size_t size, [[maybe_unused]] std::size_t guard_size) {
  allow(block, size);
  VALGRIND_MALLOCLIKE_BLOCK(block, size, guard_size, 0);
}

inline void note_released([[maybe_unused]] const void* block, [[maybe_unused]] std::size_t guard_size) {
  VALGRIND_FREELIKE_BLOCK(block, guard_size);
}

}  // namespace dapple::os::tools
