#include "dat/os/heap/heap.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "dat/os/heap/array.hpp"
#include "dat/os/heap/slots.hpp"
#include "test/memory/footprint.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/child.hpp"

namespace dapple::test {
namespace {

using os::Slots;

size_t in_use() { return os::heap_usage().bytes_in_use; }
std::string other_library() { return build_folder() + "/test/unit/.libs/libheap.so"; }

template <typename Function>
Function* from_other_library(const char* name) {
  void* library = dlopen(other_library().c_str(), RTLD_NOW);
  if (library == nullptr) fail(dlerror());
  return reinterpret_cast<Function*>(dlsym(library, name));
}

TEST(SizeClasses, AreTheTightestFitAndWasteAtMostAnEighth) {
  for (size_t size = 1; size <= Slots::kLargestSize; size += size < 70'000 ? 1 : size / 37) {
    const size_t size_class = Slots::class_of(size);
    ASSERT_GE(Slots::size_of(size_class), size);
    ASSERT_LE(Slots::size_of(size_class), size + std::max<size_t>(15, size / 8));
    ASSERT_TRUE(size_class == 0 || Slots::size_of(size_class - 1) < size) << size;
  }
}

TEST(Heap, HonoursEveryAlignmentAtEverySize) {
  for (size_t alignment = 1; alignment <= 4096; alignment *= 2) {
    for (size_t size = 0; size < 300'000; size += size / 3 + 1) {
      void* blocks[] = {os::allocate(size, alignment), os::allocate(size, alignment)};
      ASSERT_NE(blocks[0], blocks[1]);
      for (void* block : blocks) {
        ASSERT_NE(block, nullptr);
        ASSERT_EQ(reinterpret_cast<uintptr_t>(block) % std::max(alignment, os::kDefaultAlignment), 0U) << size;
        os::release(block);
      }
    }
  }
}

TEST(Heap, RefusesWhatItCannotGive) {
  const size_t before = in_use();
  for (const size_t size : {SIZE_MAX, SIZE_MAX - 4096, Slots::kLargestSize, Slots::kLargestSize - 4096}) {
    EXPECT_EQ(os::allocate(size), nullptr);
  }
  EXPECT_EQ(os::allocate(1, 8192), nullptr);
  EXPECT_EQ(in_use(), before);
}

// Returns whether every block kept its contents.
bool churn(unsigned seed, int rounds) {
  std::mt19937 random(seed);
  std::vector<std::span<uint8_t>> blocks(200);
  bool intact = true;
  for (int round = 0; round < rounds; ++round) {
    const size_t index = random() % blocks.size();
    std::span<uint8_t>& block = blocks[index];
    const size_t size = random() % (round % 200 == 0 ? 100'000 : 300);
    intact &= holds_pattern(block, index + seed);
    if (random() % 2 == 0) os::release(std::exchange(block, {}).data());
    auto* moved = static_cast<uint8_t*>(os::reallocate(block.data(), size));
    intact &= holds_pattern({moved, std::min(size, block.size())}, index + seed);
    block = {moved, size};
    fill_pattern(block, index + seed);
  }
  for (const std::span<uint8_t> block : blocks) os::release(block.data());
  return intact;
}

TEST(Heap, KeepsBlocksApartAcrossThreads) {
  const size_t before = in_use();
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= 4; ++seed) threads.emplace_back([=] { EXPECT_TRUE(churn(seed * 1000, 5000)); });
  }
  EXPECT_EQ(in_use(), before);
}

TEST(Heap, CountsBytesInUseAndTheirPeak) {
  const os::HeapUsage before = os::heap_usage();
  const size_t size = before.peak_bytes + 1000;
  void* block = os::allocate(size);
  const size_t with_block = in_use();
  EXPECT_GE(with_block, before.bytes_in_use + size);
  os::release(block);
  EXPECT_EQ(in_use(), before.bytes_in_use);
  EXPECT_EQ(os::heap_usage().peak_bytes, with_block);
}

TEST(Heap, DoesNotCountSmallBlocksThatWaitForReuse) {
  for (size_t size = 16; size <= 512; size += 16) {
    const size_t before = in_use();
    for (int round = 0; round < 3; ++round) {
      void* blocks[] = {os::allocate(size), os::allocate(size)};
      EXPECT_NE(blocks[0], blocks[1]);
      EXPECT_GE(in_use(), before + 2 * size);
      for (void* block : blocks) os::release(block);
      EXPECT_EQ(in_use(), before) << size;
    }
  }
}

TEST(Heap, KeepsSmallBlocksApartBeyondTheirFirstMegabytes) {
  std::vector<os::Owned<size_t>> blocks(400'000);
  for (size_t i = 0; i < blocks.size(); ++i) ASSERT_NE(blocks[i] = os::Make<size_t>{}(i), nullptr);
  for (size_t i = 0; i < blocks.size(); ++i) ASSERT_EQ(*blocks[i], i);
}

TEST(Heap, AFailedReallocationKeepsTheBlock) {
  char* text = os::duplicate("kept");
  EXPECT_EQ(os::reallocate(text, SIZE_MAX), nullptr);
  EXPECT_STREQ(text, "kept");
  os::release(text);
}

TEST(Heap, LeavesALargeBlockUntouched) {
  constexpr size_t kSize = 9 << 20;
  const auto page = static_cast<size_t>(getpagesize());
  void* block = os::allocate(kSize, 4096);
  std::vector<unsigned char> resident(kSize / page - 1);
  void* whole_pages = reinterpret_cast<void*>(os::round_up(reinterpret_cast<uintptr_t>(block), page));
  ASSERT_EQ(mincore(whole_pages, resident.size() * page, resident.data()), 0);
  EXPECT_EQ(std::count_if(resident.begin(), resident.end(), [](unsigned char bits) { return (bits & 1) != 0; }), 0);
  os::release(block);
}

TEST(Heap, GivesLargeBlocksBack) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer's own memory would be counted";
#endif
  constexpr size_t kTotal = 64 << 20;
  constexpr long kKeptKiB = 4 << 10;
  for (const size_t size : {20U << 10, 300U << 10, 3U << 20}) {
    std::vector<void*> blocks(kTotal / size);
    const long before = process_status("RssAnon");
    for (void*& block : blocks) block = std::memset(os::allocate(size), 1, size);
    ASSERT_GT(process_status("RssAnon") - before, 10 * kKeptKiB);
    for (void* block : blocks) os::release(block);
    // A free block is listed through its first page, and may share that and its last with a neighbour or a header.
    const long edges = std::ssize(blocks) * 3 * getpagesize() / 2 / 1024;
    EXPECT_LT(process_status("RssAnon") - before, kKeptKiB + edges) << "of blocks of " << size;
  }
}

TEST(Heap, WorksInAChildForkedWhileOtherThreadsUseIt) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) os::release(os::allocate(64));
  });
  for (int round = 0; round < 20; ++round) {
    // No process heap here: a sanitizer's may be locked in the child.
    Child child([](const Channel&) {
      const os::Owned<int> blocks[] = {os::Make<int>{}(1), os::Make<int>{}(2), os::Make<int>{}(3)};
      if (*blocks[0] + *blocks[1] + *blocks[2] != 6) _exit(3);
    });
    ASSERT_EQ(child.wait(), 0);
  }
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They need address space of their own.
TEST(Heap, RunsOutAndRecovers) {
  Child child([](const Channel& parent) {
    const AddressSpaceLimit limit(8 << 20);
    void* last = nullptr;
    while (void* block = os::allocate(1000)) last = block;
    os::release(last);
    parent.put(last != nullptr && os::allocate(1000) == last && os::allocate(1000) == nullptr);
  });
  EXPECT_TRUE(child.channel().take<bool>());
}

TEST(Heap, FailsCleanlyIfItCannotBeCreated) {
  const Capture errors;
  Child child([](const Channel& parent) {
    {
      const AddressSpaceLimit limit(1 << 20);
      parent.put(from_other_library<bool()>("other_heap_ready")());
    }
    parent.put(from_other_library<void*(size_t)>("other_allocate")(1));
  });
  EXPECT_FALSE(child.channel().take<bool>());
  EXPECT_EQ(child.channel().take<void*>(), nullptr);
  EXPECT_EQ(child.wait(), 0);
  EXPECT_EQ(errors.text(), "dapple: cannot create the private heap: Cannot allocate memory\n");
}
#endif

TEST(OperatorNew, IsPrivateInALibraryInEveryForm) {
  Child child([](const Channel& parent) {
    parent.put(from_other_library<int()>("other_private_forms_of_new")());
    parent.put(from_other_library<char*(size_t)>("other_new_zeroed")(Slots::kLargestSize));
  });
  EXPECT_EQ(child.channel().take<int>(), 8);
  EXPECT_EQ(child.channel().take<char*>(), nullptr);
}

TEST(OperatorNew, IsNotExportedByALibraryNorReplacedInAProgram) {
  const Outcome symbols = run_program({"nm", "-DC", other_library()});
  ASSERT_NE(symbols.out.find("other_allocate"), std::string::npos) << symbols.err;
  EXPECT_EQ(symbols.out.find("operator"), std::string::npos) << symbols.out;
  const size_t before = in_use();
  const std::vector<char> on_process_heap(1000, 'x');
  EXPECT_EQ(in_use(), before) << on_process_heap[0];
}

struct Decoy {
  bool& diverted;
};
[[maybe_unused]] void destroy(Decoy* decoy) { decoy->diverted = true; }

TEST(Owned, IgnoresADestroyInTheNamespaceOfItsType) {
  bool diverted = false;
  os::Make<Decoy>{}(Decoy{diverted}).reset();
  EXPECT_FALSE(diverted);
}

TEST(Array, KeepsOrderAndDestroysWhatItHolds) {
  const size_t before = in_use();
  {
    os::Array<os::Owned<int>> array;
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(array.push_back(os::Make<int>{}(i)));
    array.erase(&array[10]);
    ASSERT_TRUE(array.resize(50));
    EXPECT_FALSE(array.resize(SIZE_MAX / 4));
    const os::Array<os::Owned<int>> moved = std::move(array);
    ASSERT_EQ(moved.size(), 50U);
    for (int i = 0; i < 50; ++i) EXPECT_EQ(*moved[i], i < 10 ? i : i + 1);
  }
  EXPECT_EQ(in_use(), before);
}

Outcome misuse(const std::string& how, const std::string& setting = "DAT_HEAP_DEBUG=1",
               std::vector<std::string> command = {}) {
  command.insert(command.end(), {build_folder() + "/test/unit/heap-misuse", how, other_library()});
  return run_program(command, {setting, "ASAN_OPTIONS=symbolize=0"}, 4 * kPatience);
}

testing::AssertionResult says(const std::string& text, const std::string& words) {
  if (text.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << words << "\" in:\n" << text;
}

void expect_one_report(const std::string& how, const std::string& finding) {
  const Outcome outcome = misuse(how);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
  EXPECT_TRUE(says(outcome.err, "dapple: heap: " + finding + ": block of 100 bytes at 0x"));
  EXPECT_TRUE(says(outcome.err, ", allocated at " + outcome.out + "\n"));
}

TEST(HeapDebug, IsSilentAboutProperUse) {
  const Outcome outcome = misuse("none");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

TEST(HeapDebug, FindsDoubleFrees) {
  expect_one_report("double-free", "double free");
  expect_one_report("late-double-free", "double free");
}

TEST(HeapDebug, FindsABlockOfTheOtherLibrary) {
  const std::string report = misuse("foreign-free").err;
  EXPECT_TRUE(says(report, "freed into another library's heap: block of 77 bytes"));
  EXPECT_TRUE(says(report, "heap_library.cpp:"));
}

TEST(HeapDebug, FindsAPointerIntoABlock) { EXPECT_TRUE(says(misuse("inner-free").err, "not the start of a block")); }

TEST(HeapDebug, ListsLeaksOnlyWhenOn) {
  expect_one_report("leak", "leak");
  EXPECT_EQ(misuse("leak", "DAT_HEAP_DEBUG=0").err, "");
  EXPECT_EQ(misuse("leak", "DAT_HEAP_DEBUG=yes").err,
            "dapple: ignoring DAT_HEAP_DEBUG=yes: expected a number from 0 to 1\n");
}

TEST(HeapDebug, LetsTheProgramFailAnAllocationOnlyWhenOn) {
  EXPECT_EQ(misuse("fail-the-third").err, "ok ok failed ok ");
  EXPECT_EQ(misuse("fail-the-third", "DAT_HEAP_DEBUG").err, "ok ok ok ok ");
}

#ifdef __SANITIZE_ADDRESS__
TEST(AddressSanitizer, SeesIntoTheHeap) {
  EXPECT_EQ(misuse("none", "DAT_HEAP_DEBUG").status, 0);
  for (const char* how : {"overrun", "underrun", "write-after-free"}) {
    EXPECT_TRUE(says(misuse(how, "DAT_HEAP_DEBUG").err, "use-after-poison")) << how;
  }
}
#else
TEST(HeapDebug, FindsWritesOutsideABlock) {
  expect_one_report("overrun", "overrun");
  expect_one_report("underrun", "underrun");
  expect_one_report("overrun-unfreed", "overrun");
}

TEST(HeapDebug, FindsWritesAfterFree) {
  expect_one_report("write-after-free", "write after free");
  expect_one_report("write-then-reuse", "write after free");
}
#endif

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(Valgrind, SeesIntoTheHeap) {
#ifndef HAVE_VALGRIND_MEMCHECK_H
  GTEST_SKIP() << "built without valgrind's headers";
#endif
  if (run_program({"valgrind", "--version"}).status != 0) GTEST_SKIP() << "valgrind is not installed";
  const auto under_valgrind = [](const char* how) {
    return misuse(how, "DAT_HEAP_DEBUG", {"valgrind", "-q", "--leak-check=full", "--vgdb=no"}).err;
  };
  EXPECT_EQ(under_valgrind("none"), "");
  EXPECT_TRUE(says(under_valgrind("overrun"), "0 bytes after a block of size 100 alloc'd"));
  EXPECT_TRUE(says(under_valgrind("write-after-free"), "50 bytes inside a block of size 100 free'd"));
  EXPECT_TRUE(says(under_valgrind("leak"), "100 bytes in 1 blocks are definitely lost"));
}
#endif

}  // namespace
}  // namespace dapple::test
