// Microbenchmarks of the private heap and the registration cache. The driver forms the ratios.
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <thread>
#include <vector>

#include "dat/os/heap/heap.hpp"
#include "test/memory/scene.hpp"
#include "test/support/buffer.hpp"

namespace dapple::test {
namespace {

constexpr size_t kMebibyte = 1 << 20;

struct PrivateHeap {
  static void* allocate(size_t size) { return os::allocate(size); }
  static void release(void* block) { os::release(block); }
};

struct GlibcHeap {
  static void* allocate(size_t size) { return std::malloc(size); }
  static void release(void* block) { std::free(block); }
};

// One small block, over and over: glibc's best case, which its per-thread cache serves without a lock.
template <typename Heap>
void one_block(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    void* block = Heap::allocate(64);
    benchmark::DoNotOptimize(block);
    Heap::release(block);
  }
}

// Many blocks are allocated and then all freed, as when connections are set up and torn down.
template <typename Heap>
void many_blocks(benchmark::State& state) {
  std::mt19937 random(1);
  std::vector<size_t> sizes(256);
  for (size_t& size : sizes) size = 1 + random() % (64 << random() % 7);
  std::vector<void*> blocks(sizes.size());
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(sizes.size()))) {
    std::transform(sizes.begin(), sizes.end(), blocks.begin(), Heap::allocate);
    benchmark::DoNotOptimize(blocks.data());
    std::for_each(blocks.begin(), blocks.end(), Heap::release);
  }
}

// A hit is an acquire and its release. The regions are visited in random order, which gives the processor's caches no
// help; the order is as long for few regions as for many.
void hit_among(benchmark::State& state, size_t regions, size_t size) {
  const Adapter ia;
  const Buffer memory(ia, regions * size, DAT_MEM_PRIV_LOCAL_READ_FLAG);
  const Cache cache(ia);
  for (size_t i = 0; i < regions; ++i) cache.touch(memory.data() + i * size, size);
  std::mt19937 random(1);
  std::vector<uint32_t> order(1 << 18);
  for (uint32_t& index : order) index = static_cast<uint32_t>(random() % regions);

  size_t next = 0;
  const auto hit = [&] {
    const DAT_CACHE_REGION* region = nullptr;
    dat_cache_acquire(cache, memory.data() + order[next] * size, size, DAT_MEM_PRIV_ALL_FLAG, &region);
    dat_cache_release(cache, region);
    next = (next + 1) & (order.size() - 1);
  };
  for (size_t i = 0; i < regions; ++i) hit();  // to warm up
  for ([[maybe_unused]] auto iteration : state) hit();
  const DAT_CACHE_STATS stats = cache.stats();
  if (stats.hits != regions + static_cast<uint64_t>(state.iterations()) || stats.regions_in_use != 0) {
    state.SkipWithError("not every iteration was a hit");
  }
}

void cache_hit(benchmark::State& state) {
  hit_among(state, static_cast<size_t>(state.range(0)), static_cast<size_t>(getpagesize()));
}

void cache_hit_1mib(benchmark::State& state) { hit_among(state, 1, kMebibyte); }

void lmr_create_and_free_1mib(benchmark::State& state) {
  const Adapter ia;
  const Buffer memory(ia, kMebibyte);
  for ([[maybe_unused]] auto iteration : state) {
    DAT_LMR_CONTEXT key = 0;
    REQUIRE_OK(dat_lmr_free(register_memory(ia, memory.data(), kMebibyte, key)));
  }
}

BENCHMARK(one_block<PrivateHeap>)->Name("heap_private");
BENCHMARK(one_block<GlibcHeap>)->Name("heap_glibc");
BENCHMARK(many_blocks<PrivateHeap>)->Name("heap_private_many");
BENCHMARK(many_blocks<GlibcHeap>)->Name("heap_glibc_many");
BENCHMARK(cache_hit)->Arg(100)->Arg(100'000);
BENCHMARK(cache_hit_1mib);
BENCHMARK(lmr_create_and_free_1mib);

}  // namespace
}  // namespace dapple::test

int main(int argc, char** argv) {
  // An allocator may skip its locks until a process has had a second thread, and an open adapter has one.
  std::thread([] {}).join();
  benchmark::Initialize(&argc, argv);
  return benchmark::ReportUnrecognizedArguments(argc, argv) || benchmark::RunSpecifiedBenchmarks() == 0;
}
