// What the compiler and the standard headers expect of libstdc++, which the libraries do not link.
#include <cstddef>
#include <new>
#include <string_view>

#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"

namespace {

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

void* allocate(size_t size, align_val_t alignment = align_val_t{dapple::os::kDefaultAlignment}) {
  return dapple::os::allocate(size, static_cast<size_t>(alignment));
}

// Only a defect of ours leads here, and the callers may not be returned to.
[[noreturn]] void stop(const char* defect) {
  dapple::os::log_error("internal error: %s", defect);
  __builtin_trap();
}

}  // namespace

// Every form returns null when memory runs out; -fcheck-new makes the callers expect that.
void* operator new(size_t size) { return allocate(size); }
void* operator new[](size_t size) { return allocate(size); }
void* operator new(size_t size, align_val_t alignment) { return allocate(size, alignment); }
void* operator new[](size_t size, align_val_t alignment) { return allocate(size, alignment); }
void* operator new(size_t size, const nothrow_t&) noexcept { return allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return allocate(size); }
void* operator new(size_t size, align_val_t alignment, const nothrow_t&) noexcept { return allocate(size, alignment); }
void* operator new[](size_t size, align_val_t alignment, const nothrow_t&) noexcept {
  return allocate(size, alignment);
}

void operator delete(void* block) noexcept { dapple::os::release(block); }
void operator delete[](void* block) noexcept { dapple::os::release(block); }
void operator delete(void* block, size_t) noexcept { dapple::os::release(block); }
void operator delete[](void* block, size_t) noexcept { dapple::os::release(block); }
void operator delete(void* block, align_val_t) noexcept { dapple::os::release(block); }
void operator delete[](void* block, align_val_t) noexcept { dapple::os::release(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { dapple::os::release(block); }
void operator delete[](void* block, size_t, align_val_t) noexcept { dapple::os::release(block); }
void operator delete(void* block, const nothrow_t&) noexcept { dapple::os::release(block); }
void operator delete[](void* block, const nothrow_t&) noexcept { dapple::os::release(block); }
void operator delete(void* block, align_val_t, const nothrow_t&) noexcept { dapple::os::release(block); }
void operator delete[](void* block, align_val_t, const nothrow_t&) noexcept { dapple::os::release(block); }

extern "C" void __cxa_pure_virtual() { stop("call of a pure virtual function"); }

namespace std {

const nothrow_t nothrow{};

void __throw_out_of_range_fmt(const char* what, ...) { stop(what); }

// Distributions build with _GLIBCXX_ASSERTIONS.
void __glibcxx_assert_fail(const char*, int, const char*, const char* condition) noexcept { stop(condition); }

}  // namespace std

// The standard headers declare all these visible, and an attribute cannot take that back.
#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
asm(".irp tail, , St11align_val_t, RKSt9nothrow_t, St11align_val_tRKSt9nothrow_t\n"
    ".hidden _Znw" SIZE "\\tail, _Zna" SIZE
    "\\tail, _ZdlPv\\tail, _ZdaPv\\tail\n"
    ".endr\n"
    ".irp tail, , St11align_val_t\n"
    ".hidden _ZdlPv" SIZE "\\tail, _ZdaPv" SIZE
    "\\tail\n"
    ".endr\n"
    ".hidden __cxa_pure_virtual, _ZSt7nothrow, _ZSt24__throw_out_of_range_fmtPKcz\n"
    ".hidden _ZSt21__glibcxx_assert_failPKciS0_S0_\n");
