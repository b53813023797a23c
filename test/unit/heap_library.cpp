// A second library with a heap of its own, built as the real ones are.
#include <cstdint>
#include <new>

#include "dat/os/heap/heap.hpp"

namespace {

struct Plain {
  char bytes[40];
};

struct alignas(256) Aligned {
  char bytes[256];
};

// Passing through a volatile keeps the compiler from removing the pair.
template <typename T>
bool was_private(T* allocated, std::size_t before, bool is_array) {
  T* volatile object = allocated;
  const bool good = reinterpret_cast<std::uintptr_t>(object) % alignof(T) == 0 &&
                    dapple::os::heap_usage().bytes_in_use >= before + sizeof(T);
  is_array ? delete[] object : delete object;
  return good && dapple::os::heap_usage().bytes_in_use == before;
}

template <typename T>
int count_private_forms() {
  const std::size_t before = dapple::os::heap_usage().bytes_in_use;
  int count = was_private(new T, before, false);
  count += was_private(new T[3], before, true);
  count += was_private(new (std::nothrow) T, before, false);
  return count + was_private(new (std::nothrow) T[3], before, true);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

bool other_heap_ready() { return dapple::os::heap_ready(); }
void* other_allocate(std::size_t size) { return dapple::os::allocate(size); }
int other_private_forms_of_new() { return count_private_forms<Plain>() + count_private_forms<Aligned>(); }
char* other_new_zeroed(std::size_t size) { return new char[size](); }
}
#pragma GCC visibility pop
