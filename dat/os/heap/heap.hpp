// The private heap. Each library links its own hidden copy and takes all its memory from it, so nothing that a
// malloc hook calls can reach the process heap. Its one lock is a leaf: a hook may take it.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace dapple::os {

// Where a block was asked for; heap debugging names it.
struct Origin {
  const char* file;
  int line;
  static constexpr Origin here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

inline constexpr std::size_t kDefaultAlignment = 16;

// False if the heap could not be created at load. Every allocation then fails.
bool heap_ready();

// These return null when memory runs out. `alignment` is a power of two, at most a page.
[[nodiscard]] void* allocate(std::size_t size, std::size_t alignment = kDefaultAlignment,
                             Origin origin = Origin::here());
// On failure the old block is untouched.
[[nodiscard]] void* reallocate(void* block, std::size_t size, Origin origin = Origin::here());
[[nodiscard]] char* duplicate(const char* text, Origin origin = Origin::here());
// A large block's pages go back to the system, unseen by any memory hook. Null is allowed.
void release(void* block);

struct HeapUsage {
  std::size_t bytes_in_use;
  std::size_t peak_bytes;
};
HeapUsage heap_usage();

// With DAT_HEAP_DEBUG=1, lists on stderr each block still in use, except those marked by keep_forever().
void report_leaks();
void keep_forever(void* block);

template <typename T>
void destroy(T* object) {
  if (object == nullptr) return;
  object->~T();
  release(object);
}

struct Destroyer {
  template <typename T>
  void operator()(T* object) const {
    // Qualified, or a destroy() in the namespace of T would be chosen.
    os::destroy(object);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Destroyer>;

// Constructs a T on the private heap; null when memory runs out. Use as `os::Make<T>{}(arguments...)`.
template <typename T>
class Make {
 public:
  explicit Make(Origin origin = Origin::here()) : origin_(origin) {}

  template <typename... Arguments>
  [[nodiscard]] Owned<T> operator()(Arguments&&... arguments) const {
    void* block = allocate(sizeof(T), alignof(T), origin_);
    return Owned<T>(block == nullptr ? nullptr : new (block) T(std::forward<Arguments>(arguments)...));
  }

 private:
  Origin origin_;
};

}  // namespace dapple::os
