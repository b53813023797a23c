// dat_lmr_free and the cache, called from the hooks of an allocator that holds its lock.
#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <thread>
#include <vector>

#include "test/memory/footprint.hpp"
#include "test/memory/locked_allocator.hpp"
#include "test/memory/scene.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/expect.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {
namespace {

constexpr size_t kSize = 4096;

std::string mode_of(const Adapter& ia) { return ia.named_attribute("DAPL_LMR_FREE").value_or("none"); }

// The server's region `target`, and a client that writes to it.
struct Scene : Pair {
  Buffer source{client_ia, kSize};
  Buffer target{server_ia, kSize};
  Buffer witness{server_ia, 1};
  Buffer echo{client_ia, 1};

  long heap_calls_in_free() {
    const long before = count_heap_calls_of_this_thread();
    const DAT_RETURN result = target.lmr.free();
    const long calls = count_heap_calls_of_this_thread() - before;
    REQUIRE_OK(result);
    return calls;
  }

  // A write that is refused breaks the connection.
  bool can_write(const Buffer& buffer) {
    source.fill(++seed);
    REQUIRE_OK(client.write(source.local(), buffer.remote()));
    // On iWARP a write completes unanswered, so it takes a read behind it to learn what became of it.
    REQUIRE_OK(client.read(echo.local(), witness.remote()));
    next_completion(client.requests);
    const bool succeeded = next_completion(client.requests).status == DAT_DTO_SUCCESS;
    if (succeeded != buffer.holds(seed)) fail("the completion and the memory disagree");
    return succeeded;
  }

  uint64_t seed = 0;
};

TEST(LmrFree, ByDefaultKillsTheKeyWithNoHeapCall) {
  Scene scene;
  EXPECT_EQ(mode_of(scene.server_ia), "direct");
  ASSERT_TRUE(scene.can_write(scene.target));
  EXPECT_EQ(scene.heap_calls_in_free(), 0);
  EXPECT_FALSE(scene.can_write(scene.target));
}

// The kernel gives the next region the same handle, so deregistering the leftover would kill that one.
TEST(LmrFree, LeavesLaterRegionsAlone) {
  Scene scene;
  ASSERT_OK(scene.target.lmr.free());
  const Buffer next(scene.server_ia, kSize);
  const Buffer another(scene.server_ia, kSize);
  EXPECT_TRUE(scene.can_write(next));
  EXPECT_TRUE(scene.can_write(another));
}

TEST(LmrFree, LeavesNothingOnTheProcessHeap) {
  const Adapter ia;
  const auto heap_after_churn = [&] {
    for (int i = 0; i < 200; ++i) Buffer(ia, kSize).lmr.free();
    return mallinfo2().uordblks;
  };
  const size_t settled = heap_after_churn();
  EXPECT_LE(heap_after_churn(), settled);
}

TEST(LmrFree, ThroughVerbsKillsTheKey) {
  const Setting setting("DAPL_LMR_FREE", "verbs");
  Scene scene;
  EXPECT_EQ(mode_of(scene.server_ia), is_embedded() ? "direct" : "verbs");
  ASSERT_TRUE(scene.can_write(scene.target));
  EXPECT_EQ(scene.heap_calls_in_free() == 0, is_embedded());
  EXPECT_FALSE(scene.can_write(scene.target));
}

TEST(LmrFree, DeferredKillsTheKeyAtTheNextRegistration) {
  const Setting setting("DAPL_LMR_FREE", "deferred");
  Scene scene;
  EXPECT_EQ(mode_of(scene.server_ia), is_embedded() ? "direct" : "deferred");
  DAT_LMR_HANDLE handle = scene.target.lmr;
  EXPECT_EQ(scene.heap_calls_in_free(), 0);
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_lmr_free(handle));
  if (!is_embedded()) {
    EXPECT_TRUE(scene.can_write(scene.target));
  }
  const Buffer next(scene.server_ia, kSize);
  EXPECT_FALSE(scene.can_write(scene.target));
}

TEST(LmrFree, DeferredUnpinsAtAGracefulClose) {
  const Setting setting("DAPL_LMR_FREE", "deferred");
  const long pinned = process_status("VmPin");
  Adapter ia;
  Buffer buffer(ia, kSize);
  EXPECT_OK(buffer.lmr.free());
  EXPECT_EQ(process_status("VmPin") > pinned, !is_embedded());
  EXPECT_OK(ia.pz.free());
  EXPECT_OK(ia.close(DAT_CLOSE_GRACEFUL_FLAG));
  EXPECT_EQ(process_status("VmPin"), pinned);
}

TEST(LmrFree, AnUnknownModeIsReportedByName) {
  if (is_embedded()) GTEST_SKIP() << "only the verbs providers read DAPL_LMR_FREE";
  const Setting setting("DAPL_LMR_FREE", "later");
  const Capture errors;
  EXPECT_EQ(mode_of(Adapter()), "direct");
  EXPECT_NE(errors.text().find("DAPL_LMR_FREE"), std::string::npos);
}

// Eight threads, each of which sends from memory that it then frees or unmaps, and now and then reconnects.
class Traffic : public testing::Test {
 protected:
  static constexpr int kThreads = 8;
  const int rounds_ = is_embedded() ? 400 : 32;

  // `send` is given the memory, and a function that sends it with a local key and checks what arrives.
  template <typename Send>
  void run(const Adapter& ia, MemoryHook hook, Send send) {
    const Adapter peer;
    const long reentries = count_reentries();
    set_memory_hook(hook);
    {
      std::vector<std::jthread> threads(kThreads);
      for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_NO_THROW(work(ia, peer, send)); });
    }
    set_memory_hook(nullptr);
    EXPECT_EQ(count_reentries(), reentries) << "a hook used the process heap";
  }

 private:
  static constexpr int kRoundsPerConnection = 16;

  template <typename Send>
  void work(const Adapter& ia, const Adapter& peer, Send send) {
    const Listener listener(peer);
    for (int round = 0; round < rounds_;) {
      const Buffer inbox(peer, kSize);
      const Endpoint sender(ia);
      const Endpoint receiver(peer);
      establish(sender, listener, receiver);
      do {
        const bool maps = round % 2 == 0;
        auto* memory = static_cast<uint8_t*>(
            maps ? mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : valloc(kSize));
        const uint64_t seed = ++messages_;
        fill_pattern({memory, kSize}, seed);
        send(memory, [&](DAT_LMR_CONTEXT key) {
          REQUIRE_OK(receiver.receive(inbox.local()));
          REQUIRE_OK(sender.send(segment(memory, kSize, key)));
          require_completion(sender.requests);
          require_completion(receiver.receives);
          if (!inbox.holds(seed)) fail("other bytes arrived than were sent");
        });
        maps ? static_cast<void>(munmap(memory, kSize)) : free(memory);
      } while (++round % kRoundsPerConnection != 0);
    }
  }

  std::atomic<uint64_t> messages_ = 0;
};

// Regions that are no longer needed. A hook frees that of the memory that is going, and also any one spare, as when an
// allocator trims its heap. Those make dat_lmr_free run inside the frees of rdma-core, and so inside other DAT calls.
class Unwanted {
 public:
  void add(void* memory, DAT_LMR_HANDLE lmr) {
    for (Place& place : places_) {
      DAT_LMR_HANDLE none = DAT_HANDLE_NULL;
      if (!place.lmr.compare_exchange_strong(none, lmr)) continue;
      place.memory = memory;
      ++added;
      return;
    }
    fail("too many regions wait for a hook");
  }

  // Hooks run one at a time.
  void free_one_of(void* memory) {
    for (Place& place : places_) {
      if (place.memory != memory) continue;
      place.memory = nullptr;
      freed += dat_lmr_free(place.lmr.exchange(DAT_HANDLE_NULL)) == DAT_SUCCESS;
      return;
    }
  }

  std::atomic<int> added = 0;
  std::atomic<int> freed = 0;

 private:
  struct Place {
    std::atomic<DAT_LMR_HANDLE> lmr;
    std::atomic<void*> memory;
  } places_[256] = {};
};

class LmrFreeInHooks : public Traffic, public testing::WithParamInterface<const char*> {};

TEST_P(LmrFreeInHooks, SurvivesEightThreadsOfTraffic) {
  static Unwanted unwanted;
  static char spare[kSize];
  const Setting setting("DAPL_LMR_FREE", GetParam());
  const Adapter ia;
  const auto hook = [](void* address, size_t) {
    unwanted.free_one_of(address);
    if (address != spare) unwanted.free_one_of(spare);
  };
  const int added_before = unwanted.added;
  std::atomic<int> sent = 0;
  run(ia, hook, [&](void* memory, auto transfer) {
    DAT_LMR_CONTEXT key = 0;
    DAT_LMR_HANDLE lmr = register_memory(ia, memory, kSize, key);
    transfer(key);
    unwanted.add(memory, lmr);
    // More than this round's own free will take, so that the reconnection that follows finds some.
    if (++sent % 16 == 0) {
      for (int i = 0; i < 12; ++i) unwanted.add(spare, register_memory(ia, spare, kSize, key));
    }
  });
  while (unwanted.freed < unwanted.added && sent-- > 0) unwanted.free_one_of(spare);
  EXPECT_GT(unwanted.added - added_before, kThreads * rounds_);
  EXPECT_EQ(unwanted.freed, unwanted.added);
}

INSTANTIATE_TEST_SUITE_P(, LmrFreeInHooks, testing::Values("direct", "deferred"),
                         [](const auto& mode) { return mode.param; });

#if DAT_VERSION_MAJOR > 1
// This is the mode in which dat_lmr_free itself would deadlock. The small limit makes the cache evict as well.
TEST_F(Traffic, TheCacheIsInvalidatedFromHooksEvenWhenFreeingNeedsTheHeap) {
  static DAT_CACHE_HANDLE hooked;
  const Setting setting("DAPL_LMR_FREE", "verbs");
  const Adapter ia;
  const Cache cache(ia, kThreads * static_cast<size_t>(getpagesize()));
  hooked = cache;
  const auto hook = [](void* address, size_t length) { dat_cache_invalidate(hooked, address, length); };
  run(ia, hook, [&](void* memory, auto transfer) {
    const DAT_CACHE_REGION* region = cache.acquire(memory, kSize);
    transfer(region->lmr_context);
    cache.release(region);
  });
  EXPECT_OK(dat_cache_flush(cache));
  const DAT_CACHE_STATS stats = cache.stats();
  EXPECT_EQ(stats.misses, kThreads * rounds_);
  EXPECT_EQ(stats.invalidations + stats.evictions, stats.misses);
  EXPECT_EQ(stats.regions, 0U);
}
#endif

}  // namespace
}  // namespace dapple::test
