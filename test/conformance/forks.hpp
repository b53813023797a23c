// For tests of what a forked child gets of its parent's memory.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "test/support/adapter.hpp"
#include "test/support/child.hpp"

namespace dapple::test {

// libibverbs reads RDMAV_FORK_SAFE once, so `body` runs in a new process. It fails by throwing.
inline void with_fork_protection(void (*body)()) {
  constexpr int kPassed = 77;  // Unlike 0, it cannot mean that no case was run.
  if (std::getenv("DAPPLE_STARTED_ANEW") != nullptr) {
    try {
      body();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      _exit(1);
    }
    _exit(kPassed);
  }
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const Outcome outcome = run_program(
      {"/proc/self/exe", std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name()},
      {"DAPPLE_STARTED_ANEW=1", "RDMAV_FORK_SAFE=1", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_OUTPUT"},
      4 * kPatience);
  EXPECT_EQ(outcome.status, kPassed) << outcome.err;
}

// Pages that stay mapped until the process ends.
class Pages {
 public:
  explicit Pages(size_t count, size_t page = static_cast<size_t>(getpagesize()), int flags = 0)
      : count_(count), page_(page), start_(map(nullptr, flags)) {}

  uint8_t* at(size_t page, size_t offset = 0) const { return start_ + page * page_ + offset; }
  size_t bytes(size_t pages) const { return pages * page_; }
  // Puts new memory in the place of the old.
  void map_anew() const { map(start_, MAP_FIXED); }

  // One letter a page: 'y' if a child that is forked now has it, and '-' if not.
  void require_inherited(const std::string& expected, Where where = {}) const {
    Child child([&](const Channel& parent) {
      for (size_t page = 0; page < count_; ++page) parent.put(msync(at(page), page_, MS_ASYNC) == 0 ? 'y' : '-');
    });
    std::string found;
    while (found.size() < count_) found += child.channel().take<char>();
    if (found != expected) fail("a child has the pages " + found + ", not " + expected, where);
  }

 private:
  uint8_t* map(void* place, int flags) const {
    void* memory = mmap(place, bytes(count_), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (memory == MAP_FAILED) fail_system("mmap");
    return static_cast<uint8_t*>(memory);
  }

  size_t count_;
  size_t page_;
  uint8_t* start_;
};

struct Registration {
  Registration(const Adapter& ia, uint8_t* memory, size_t length)
      : remote{reinterpret_cast<uintptr_t>(memory), static_cast<DAT_SEG_LENGTH>(length), 0} {
    DAT_LMR_CONTEXT key = 0;
    REQUIRE_OK(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory}, length, ia.pz, DAT_MEM_PRIV_ALL_FLAG,
                              DAT_VA_TYPE_VA, lmr.out(), &key, &remote.rmr_context, nullptr, nullptr));
  }

  DAT_RMR_TRIPLET remote;
  Lmr lmr;
};

}  // namespace dapple::test
