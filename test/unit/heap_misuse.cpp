// Misuses the private heap in the way that its argument names, and prints the place where it allocated the block.
#include <dat2/dat_heap.h>
#include <dlfcn.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include "dat/os/heap/heap.hpp"

namespace os = dapple::os;

namespace {

constexpr std::size_t kSize = 100;
int allocations_until_failure = -1;

char* allocate(os::Origin origin = os::Origin::here()) {
  std::printf("%s:%d", origin.file, origin.line);
  std::fflush(stdout);
  return static_cast<char*>(os::allocate(kSize, os::kDefaultAlignment, origin));
}

void scribble(volatile char* byte) { *byte = 1; }

void push_out_of_quarantine() {
  for (int i = 0; i < 8; ++i) os::release(os::allocate(1 << 20));
}

void use_properly(char* block) {
  scribble(block);
  scribble(block + kSize - 1);
  block = static_cast<char*>(os::reallocate(block, 3 * kSize));
  scribble(block + 3 * kSize - 1);
  os::release(block);
  push_out_of_quarantine();
  static void* const volatile kept = os::allocate(kSize);
  os::keep_forever(kept);
  os::report_leaks();
}

void fail_the_third(char* block) {
  os::release(block);
  allocations_until_failure = 2;
  for (int i = 0; i < 4; ++i) std::fputs(os::Make<int>{}() == nullptr ? "failed " : "ok ", stderr);
}

void free_foreign_block(const char* library) {
  auto* other_allocate = reinterpret_cast<void* (*)(std::size_t)>(dlsym(dlopen(library, RTLD_NOW), "other_allocate"));
  os::release(other_allocate(77));
}

}  // namespace

int dat_heap_should_fail(size_t /*size*/, const char* /*file*/, int /*line*/) {
  return allocations_until_failure-- == 0;
}

int main(int argc, char** argv) {
  // clang-format off
  const std::map<std::string, std::function<void(char*)>> misuses = {
      {"none", use_properly},
      {"overrun", [](char* block) { scribble(block + kSize); os::release(block); }},
      {"underrun", [](char* block) { scribble(block - 1); os::release(block); }},
      {"overrun-unfreed", [](char* block) { scribble(block + kSize); os::keep_forever(block); os::report_leaks(); }},
      {"write-after-free", [](char* block) { os::release(block); scribble(block + 50); os::report_leaks(); }},
      {"write-then-reuse", [](char* block) { os::release(block); scribble(block); push_out_of_quarantine(); }},
      {"double-free", [](char* block) { os::release(block); os::release(block); }},
      {"late-double-free", [](char* block) { os::release(block); push_out_of_quarantine(); os::release(block); }},
      {"inner-free", [](char* block) { os::release(block + 16); }},
      {"foreign-free", [&](char*) { free_foreign_block(argv[2]); }},
      {"leak", [](char*) { os::report_leaks(); }},
      {"fail-the-third", fail_the_third},
  };
  // clang-format on
  if (argc != 3 || !misuses.contains(argv[1])) return 2;
  misuses.find(argv[1])->second(allocate());
}
