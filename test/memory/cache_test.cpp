#include <dat2/dat_heap.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <list>
#include <random>
#include <thread>

#include "test/memory/scene.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/child.hpp"
#include "test/support/expect.hpp"
#include "test/support/pair.hpp"

namespace {
// Runs in the middle of each registration, which fails if this does.
std::function<DAT_RETURN()> while_registering;
}  // namespace

DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region, DAT_VLEN length,
                          DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_LMR_HANDLE* lmr,
                          DAT_LMR_CONTEXT* lmr_context, DAT_RMR_CONTEXT* rmr_context, DAT_VLEN* registered_length,
                          DAT_VADDR* registered_address) {
  static const auto real = reinterpret_cast<decltype(&dat_lmr_create)>(dlsym(RTLD_NEXT, "dat_lmr_create"));
  if (const DAT_RETURN result = while_registering ? while_registering() : 0; result != DAT_SUCCESS) return result;
  return real(ia, type, region, length, pz, privileges, va_type, lmr, lmr_context, rmr_context, registered_length,
              registered_address);
}

namespace dapple::test {
namespace {

constexpr DAT_MEM_PRIV_FLAGS kAll = DAT_MEM_PRIV_ALL_FLAG;
const size_t kPage = static_cast<size_t>(getpagesize());

bool is_registered(DAT_LMR_HANDLE lmr) {
  DAT_LMR_PARAM param{};
  return dat_lmr_query(lmr, DAT_LMR_FIELD_ALL, &param) == DAT_SUCCESS;
}

uint8_t* map_pages(size_t pages, void* at = nullptr) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at != nullptr ? MAP_FIXED_NOREPLACE : 0);
  void* memory = mmap(at, pages * kPage, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) fail_system("mmap");
  return static_cast<uint8_t*>(memory);
}

class CacheTest : public testing::Test {
 protected:
  static constexpr size_t kPages = 256;

  ~CacheTest() override {
    while_registering = nullptr;
    munmap(memory_, kPages * kPage);
  }
  uint8_t* page(size_t number) const { return memory_ + number * kPage; }

  Adapter ia_;
  uint8_t* memory_ = map_pages(kPages);
  const DAT_CACHE_REGION* region_ = nullptr;
};

TEST_F(CacheTest, RegistersWholePagesOnce) {
  const Cache cache(ia_);
  const DAT_CACHE_REGION* region = cache.acquire(page(2) - 1, 2);
  DAT_LMR_PARAM param{};
  ASSERT_OK(dat_lmr_query(region->lmr_handle, DAT_LMR_FIELD_ALL, &param));
  EXPECT_EQ(param.region_desc.for_va, page(1));
  EXPECT_EQ(param.length, 2 * kPage);
  EXPECT_EQ(param.lmr_context, region->lmr_context);
  EXPECT_EQ(param.rmr_context, region->rmr_context);
  EXPECT_EQ(cache.acquire(page(3) - 1, 1), region);

  cache.release(region);
  EXPECT_DAT(DAT_INVALID_STATE, dat_cache_destroy(cache));
  DAT_LMR_HANDLE lmr = region->lmr_handle;
  cache.release(region);
  EXPECT_TRUE(is_registered(lmr));
  EXPECT_OK(dat_cache_destroy(cache));
  EXPECT_FALSE(is_registered(lmr));
}

TEST_F(CacheTest, TellsTooLargeFromFullForNow) {
  const Cache cache(ia_, 4 * kPage);
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_cache_acquire(cache, page(0) + 1, 4 * kPage, kAll, &region_));
  const DAT_CACHE_REGION* held = cache.acquire(page(0), 3 * kPage);
  cache.touch(page(5), 1);
  EXPECT_DAT(DAT_QUEUE_FULL, dat_cache_acquire(cache, page(8), 2 * kPage, kAll, &region_));
  EXPECT_EQ(cache.stats().evictions, 0U);
  cache.release(held);
  cache.touch(page(8), 4 * kPage);
  EXPECT_EQ(cache.stats().evictions, 2U);
}

TEST_F(CacheTest, RefusesBadArguments) {
  DAT_CACHE_HANDLE handle = nullptr;
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_create(ia_.pz, ia_.pz, kPage, &handle));
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_create(ia_, ia_, kPage, &handle));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_create(ia_, ia_.pz, 0, &handle));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_create(ia_, ia_.pz, kPage, nullptr));

  const Cache cache(ia_);
  for (const auto call : {dat_cache_acquire, dat_cache_find}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, call(cache, nullptr, 1, kAll, &region_));
    EXPECT_DAT(DAT_INVALID_PARAMETER, call(cache, page(0), 0, kAll, &region_));
    EXPECT_DAT(DAT_INVALID_PARAMETER, call(cache, page(0), UINT64_MAX, kAll, &region_));
    EXPECT_DAT(DAT_INVALID_PARAMETER, call(cache, page(0), 1, kAll, nullptr));
  }
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_cache_acquire(cache, page(0), UINT64_MAX / 4 * 3, kAll, &region_));
  DAT_COUNT count = 0;
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_find_overlapping(cache, page(0), 1, -1, &region_, &count));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_find_overlapping(cache, page(0), 1, 1, nullptr, &count));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_find_overlapping(cache, page(0), 1, 1, &region_, nullptr));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_query(cache, nullptr));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_heap_query(nullptr));
  EXPECT_EQ(cache.stats().regions, 0U);
}

TEST_F(CacheTest, RefusesRegionsThatAreNotHeld) {
  const Cache cache(ia_);
  const Cache other(ia_);
  const DAT_CACHE_REGION* region = cache.acquire(page(0), 1);
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_release(other, region));
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_release(cache, nullptr));
  cache.release(region);
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_release(cache, region));
  EXPECT_OK(dat_cache_invalidate(cache, nullptr, DAT_CACHE_UNLIMITED));
  EXPECT_OK(dat_cache_flush(cache));
  EXPECT_EQ(cache.stats().regions, 0U);
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_release(cache, region));
}

TEST_F(CacheTest, RefusesDeadAndFalseHandles) {
  DAT_CACHE_HANDLE destroyed = Cache(ia_);
  const Cache successor(ia_);
  DAT_CACHE_STATS stats{};
  for (DAT_CACHE_HANDLE handle : {destroyed, DAT_CACHE_HANDLE{}, static_cast<DAT_CACHE_HANDLE>(ia_.pz.get())}) {
    EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_acquire(handle, page(0), 1, kAll, &region_));
    EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_invalidate(handle, page(0), 1));
    EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_query(handle, &stats));
    EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_flush(handle));
    EXPECT_DAT(DAT_INVALID_HANDLE, dat_cache_destroy(handle));
  }
}

// Makes each call that takes a cache, on a range that `held` covers. It does not allocate, so any child may use it.
bool refuses_every_call(DAT_CACHE_HANDLE cache, const DAT_CACHE_REGION* held, const void* address) {
  const DAT_CACHE_REGION* region = nullptr;
  DAT_COUNT count = 0;
  DAT_CACHE_STATS stats{};
  return std::ranges::all_of(
      std::initializer_list<DAT_RETURN>{
          dat_cache_acquire(cache, address, 1, kAll, &region), dat_cache_find(cache, address, 1, kAll, &region),
          dat_cache_find_overlapping(cache, address, 1, 1, &region, &count), dat_cache_release(cache, held),
          dat_cache_invalidate(cache, address, 1), dat_cache_query(cache, &stats), dat_cache_flush(cache),
          dat_cache_destroy(cache)},
      [](DAT_RETURN result) { return DAT_GET_TYPE(result) == DAT_INVALID_HANDLE; });
}

TEST_F(CacheTest, AChildIsRefusedItsParentsCacheEvenIfThatWasLockedAtTheFork) {
  const Cache cache(ia_);
  const DAT_CACHE_REGION* held = cache.acquire(page(0), 1);
  std::promise<void> locked;
  std::promise<void> forked;
  while_registering = [&] {
    locked.set_value();
    forked.get_future().wait();
    return DAT_SUCCESS;
  };
  std::thread registrar([&] { cache.touch(page(1), 1); });
  locked.get_future().wait();
  Child child([&](const Channel& parent) { parent.put(refuses_every_call(cache, held, page(0))); });
  forked.set_value();
  registrar.join();
  EXPECT_TRUE(child.channel().take<bool>());
  cache.release(held);
  cache.touch(page(0), 1);
  EXPECT_EQ(cache.stats().hits, 1U);
}

// This is also how things stand for a memory hook in a fork handler that runs before ours.
TEST_F(CacheTest, AChildIsRefusedItsParentsCacheBeforeAnyForkHandlerHasRun) {
  if (madvise(page(1), kPage, MADV_WIPEONFORK) != 0) GTEST_SKIP() << "this kernel cannot clear memory at a fork";
  const Cache cache(ia_);
  const DAT_CACHE_REGION* held = cache.acquire(page(0), 1);
  const auto child = static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
  if (child == 0) syscall(SYS_exit_group, refuses_every_call(cache, held, page(0)) ? 0 : 1);
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  cache.release(held);
}

#ifndef __SANITIZE_THREAD__  // It does not let the child of a process with threads start one.
TEST_F(CacheTest, AChildMayMakeACacheOfItsOwn) {
  const Cache inherited(ia_);
  Child child([&](const Channel&) {
    const Adapter ia;
    const Cache own(ia);
    std::vector<char> memory(kPage);
    own.touch(memory.data(), 1);
    const DAT_CACHE_REGION* held = own.acquire(memory.data(), 1);
    if (!refuses_every_call(inherited, held, memory.data())) fail("the parent's handle reaches a cache");
    own.release(held);
    if (own.stats().hits != 1) fail("the child's cache does not hit");
  });
  EXPECT_EQ(child.wait(), 0);
}
#endif

TEST_F(CacheTest, AllowsSoManyCachesAtATime) {
  std::list<Cache> caches;
  while (caches.size() < 1024) caches.emplace_back(ia_);
  const Capture errors;
  DAT_CACHE_HANDLE handle = nullptr;
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, dat_cache_create(ia_, ia_.pz, kPage, &handle));
  EXPECT_EQ(errors.lines().size(), 1U);
  caches.pop_front();
  EXPECT_NO_THROW(caches.emplace_back(ia_));
}

TEST_F(CacheTest, LivesOnTheHeapOfLibdat2AndGivesItAllBack) {
  DAT_HEAP_USAGE before{};
  DAT_HEAP_USAGE after{};
  ASSERT_OK(dat_heap_query(&before));
  {
    const Cache cache(ia_);
    for (size_t i = 0; i < 100; ++i) cache.touch(page(i), 1);
  }
  ASSERT_OK(dat_heap_query(&after));
  EXPECT_EQ(after.bytes_in_use, before.bytes_in_use);
  EXPECT_GE(after.peak_bytes, before.bytes_in_use + 100 * sizeof(DAT_CACHE_REGION));
}

TEST_F(CacheTest, AProviderReportsItsOwnHeap) {
  const auto heap = [](const char* name) { return std::stoul(Adapter().named_attribute(name).value()); };
  const size_t before = heap("DAPL_HEAP_IN_USE");
  Evd large = ia_.make_evd(DAT_EVD_SOFTWARE_FLAG, 10'000);
  const size_t with_evd = heap("DAPL_HEAP_IN_USE");
  EXPECT_GT(with_evd, before + 10'000 * sizeof(DAT_PVOID));
  EXPECT_OK(large.free());
  EXPECT_LT(heap("DAPL_HEAP_IN_USE"), with_evd);
  EXPECT_GE(heap("DAPL_HEAP_PEAK"), with_evd);
}

TEST_F(CacheTest, ARegionInvalidatedWhileBeingRegisteredIsNotKept) {
  const Cache cache(ia_);
  while_registering = [&] {
    EXPECT_DAT(DAT_NAME_NOT_FOUND, dat_cache_find(cache, page(0), 1, kAll, &region_));
    return dat_cache_invalidate(cache, page(0), 1);
  };
  cache.touch(page(0), 1);
  EXPECT_DAT(DAT_NAME_NOT_FOUND, dat_cache_find(cache, page(0), 1, kAll, &region_));
  EXPECT_EQ(cache.stats().invalidations, 1U);
}

TEST_F(CacheTest, EvictsWhenTheProviderHasNoRoom) {
  const Cache cache(ia_);
  // The count includes the region that is being registered.
  while_registering = [&] {
    return cache.stats().bytes > 3 * kPage ? DAT_CLASS_ERROR | DAT_INSUFFICIENT_RESOURCES : 0;
  };
  for (size_t i = 0; i < 4; ++i) cache.touch(page(i), 1);
  EXPECT_EQ(cache.stats().evictions, 1U);
  EXPECT_DAT(DAT_NAME_NOT_FOUND, dat_cache_find(cache, page(0), 1, kAll, &region_));
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, dat_cache_acquire(cache, page(8), 4 * kPage, kAll, &region_));
  EXPECT_EQ(cache.stats().bytes + cache.stats().bytes_in_use, 0U);
}

TEST_F(CacheTest, PassesOnTheProvidersRefusal) {
  const Cache cache(ia_);
  cache.touch(page(0), 1);
  ASSERT_EQ(munmap(page(kPages - 1), kPage), 0);
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_cache_acquire(cache, page(kPages - 1), 1, kAll, &region_));
  EXPECT_EQ(cache.stats().regions, 1U);
  map_pages(1, page(kPages - 1));
}

TEST_F(CacheTest, CanBeDestroyedAfterAnAbruptClose) {
  const Cache cache(ia_);
  cache.touch(page(0), 1);
  ASSERT_OK(ia_.close());
  EXPECT_OK(dat_cache_destroy(cache));
}

TEST_F(CacheTest, KeepsARegionUntilItsRmrIsGone) {
  const Pair pair;
  const Cache cache(pair.client_ia, kPage);
  const DAT_CACHE_REGION* region = cache.acquire(page(0), 1);
  Rmr rmr;
  ASSERT_OK(dat_rmr_create(pair.client_ia.pz, rmr.out()));
  DAT_LMR_TRIPLET range = segment(page(0), kPage, region->lmr_context);
  DAT_RMR_CONTEXT key = 0;
  ASSERT_OK(dat_rmr_bind(rmr, region->lmr_handle, &range, DAT_MEM_PRIV_REMOTE_READ_FLAG, DAT_VA_TYPE_VA, pair.client,
                         as_cookie(0), DAT_COMPLETION_DEFAULT_FLAG, &key));
  ASSERT_EVENT(DAT_RMR_BIND_COMPLETION_EVENT, pair.client.requests);
  cache.release(region);

  EXPECT_DAT(DAT_QUEUE_FULL, dat_cache_acquire(cache, page(1), 1, kAll, &region_));
  EXPECT_DAT(DAT_INVALID_STATE, dat_cache_flush(cache));
  EXPECT_DAT(DAT_INVALID_STATE, dat_cache_destroy(cache));
  ASSERT_OK(rmr.free());
  cache.touch(page(1), 1);
  EXPECT_EQ(cache.stats().regions, 1U);
}

TEST_F(CacheTest, SendsTheNewPagesAfterAnAddressIsMappedAgain) {
  constexpr size_t kCount = 4;
  const size_t size = kCount * kPage;
  const Pair pair;
  const Buffer inbox(pair.server_ia, size);
  const Cache cache(pair.client_ia);
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    fill_pattern({page(0), size}, seed);
    const DAT_CACHE_REGION* region = cache.acquire(page(0), size);
    ASSERT_OK(pair.server.receive(inbox.local()));
    ASSERT_OK(pair.client.send(segment(page(0), size, region->lmr_context)));
    require_completion(pair.client.requests);
    require_completion(pair.server.receives);
    EXPECT_TRUE(inbox.holds(seed));
    cache.release(region);

    ASSERT_OK(dat_cache_invalidate(cache, page(1), kPage));
    ASSERT_EQ(munmap(page(1), kPage), 0);
    map_pages(1, page(1));
  }
  EXPECT_EQ(cache.stats().misses, 3U);
}

TEST(CacheExample, MissesOnceForEachMapping) {
  const Outcome outcome = run_program({build_folder() + "/doc/cache-example", adapter_under_test()});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "4 hits, 2 misses, 2 invalidations\n");
}

TEST_F(CacheTest, ServesManyThreadsWithinItsLimit) {
  const Cache cache(ia_, 16 * kPage);
  const int rounds = is_embedded() ? 3000 : 100;
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < rounds; ++round) {
      const DAT_CACHE_REGION* region = cache.acquire(page(random() % 24), 2 * kPage);
      if (random() % 4 == 0) REQUIRE_OK(dat_cache_invalidate(cache, page(random() % 24), 1));
      if (random() % 16 == 0) REQUIRE_OK(dat_cache_flush(cache));
      if (!is_registered(region->lmr_handle)) fail("a region in use was deregistered");
      if (cache.stats().bytes > 16 * kPage) fail("the limit was passed");
      cache.release(region);
    }
  };
  {
    std::vector<std::jthread> threads(8);
    for (unsigned i = 0; i < threads.size(); ++i) threads[i] = std::jthread([&, i] { EXPECT_NO_THROW(work(i)); });
  }
  const DAT_CACHE_STATS stats = cache.stats();
  EXPECT_EQ(stats.hits + stats.misses, 8U * rounds);
  EXPECT_EQ(stats.regions_in_use, 0U);
}

// Makes random calls on a cache, and predicts each result with a list that it searches from end to end.
class Model {
 public:
  Model(const Adapter& ia, uint8_t* memory, size_t pages, unsigned seed)
      : random_(seed), memory_(memory), size_(pages * kPage), limit_((8 << seed % 6) * kPage + 1), cache_(ia, limit_) {}

  ~Model() {
    for (Item& item : items_) {
      while (item.holds-- > 0) dat_cache_release(cache_, item.region);
    }
  }

  void step() {
    choose_request();
    const size_t choice = below(100);
    if (choice < 40) {
      acquire();
    } else if (choice < 48) {
      find();
    } else if (choice < 52) {
      find_overlapping();
    } else if (choice < 55) {
      invalidate();
    } else if (choice < 56) {
      flush();
    } else {
      release_some();
    }
    compare_books();
  }

  const DAT_CACHE_STATS& expected() const { return expected_; }

 private:
  struct Item {
    const DAT_CACHE_REGION* region;
    DAT_CACHE_REGION copy;
    int holds = 1;
    bool invalid = false;
  };

  size_t below(size_t bound) { return random_() % bound; }
  uint64_t start() const { return reinterpret_cast<uintptr_t>(address_); }

  // Most ranges are short, and many end on a page's edge or a byte to either side.
  void choose_request() {
    static constexpr unsigned kRights[] = {0x01, 0x11, 0x03, 0x31, kAll};
    const auto near_edge = [&](size_t bytes) { return below(2) == 0 ? bytes : bytes / kPage * kPage + below(3) - 1; };
    const size_t offset = std::min(near_edge(below(size_)), size_ - 1);
    address_ = memory_ + offset;
    length_ = std::clamp<size_t>(near_edge(below(kPage << below(1 + below(8)))), 1, size_ - offset);
    rights_ = static_cast<DAT_MEM_PRIV_FLAGS>(kRights[below(std::size(kRights))]);
  }

  bool serves(const Item& item) const {
    return !item.invalid && item.copy.address <= start() && start() + length_ <= item.copy.address + item.copy.length &&
           (item.copy.privileges & rights_) == rights_;
  }
  bool overlaps(const Item& item) const {
    return !item.invalid && item.copy.address < start() + length_ && start() < item.copy.address + item.copy.length;
  }
  template <typename Predicate>
  uint64_t bytes_where(Predicate predicate) const {
    uint64_t bytes = 0;
    for (const Item& item : items_) bytes += predicate(item) ? item.copy.length : 0;
    return bytes;
  }
  uint64_t bytes() const {
    return bytes_where([](const Item&) { return true; });
  }
  uint64_t bytes_in_use() const {
    return bytes_where([](const Item& item) { return item.holds > 0; });
  }

  Item& item_of(const DAT_CACHE_REGION* region) {
    const auto found = std::find_if(items_.begin(), items_.end(), [&](Item& item) { return item.region == region; });
    require(found != items_.end(), "an unknown region was handed out");
    return *found;
  }

  // Any region that serves is a right answer.
  bool expect_hit(DAT_RETURN result, const DAT_CACHE_REGION* region) {
    const bool hit = bytes_where([&](const Item& item) { return serves(item); }) != 0;
    ++(hit ? expected_.hits : expected_.misses);
    if (!hit) return false;
    REQUIRE_OK(result);
    require(serves(item_of(region)), "the region does not serve the request");
    ++item_of(region).holds;
    return true;
  }

  void expect_gone(std::list<Item>::iterator item) {
    require(!is_registered(item->copy.lmr_handle), "a region that should have gone is registered");
    items_.erase(item);
  }
  void expect_stale_gone() {
    for (auto next = items_.begin(); next != items_.end();) {
      if (const auto item = next++; item->invalid && item->holds == 0) expect_gone(item);
    }
  }

  void acquire() {
    const DAT_CACHE_REGION* region = nullptr;
    const DAT_RETURN result = dat_cache_acquire(cache_, address_, length_, rights_, &region);
    expect_stale_gone();
    if (expect_hit(result, region)) return;
    const uint64_t first = start() / kPage * kPage;
    const uint64_t size = (start() + length_ + kPage - 1) / kPage * kPage - first;
    if (size > limit_) return require_type(DAT_LENGTH_ERROR, result);
    if (size + bytes_in_use() > limit_) return require_type(DAT_QUEUE_FULL, result);
    REQUIRE_OK(result);
    for (; bytes() + size > limit_; ++expected_.evictions) {
      expect_gone(std::find_if(items_.begin(), items_.end(), [](Item& item) { return item.holds == 0; }));
    }
    require(region->address == first && region->length == size && region->privileges == rights_, "wrong new region");
    items_.push_back({region, *region});
  }

  void find() {
    const DAT_CACHE_REGION* region = nullptr;
    const DAT_RETURN result = dat_cache_find(cache_, address_, length_, rights_, &region);
    if (!expect_hit(result, region)) require_type(DAT_NAME_NOT_FOUND, result);
  }

  void find_overlapping() {
    std::vector<const DAT_CACHE_REGION*> found(below(6));
    const auto room = static_cast<DAT_COUNT>(found.size());
    DAT_COUNT count = -1;
    const DAT_RETURN result = dat_cache_find_overlapping(cache_, address_, length_, room, found.data(), &count);
    require(count == std::count_if(items_.begin(), items_.end(), [&](Item& item) { return overlaps(item); }),
            "wrong count of overlapping regions");
    require_type(count > room ? DAT_LENGTH_ERROR : DAT_SUCCESS, result);
    found.resize(count > room ? 0 : count);
    for (size_t i = 0; i < found.size(); ++i) {
      require(overlaps(item_of(found[i])) && std::count(found.begin(), found.end(), found[i]) == 1, "wrong overlap");
      require(i == 0 || found[i - 1]->address <= found[i]->address, "overlaps are out of order");
      ++item_of(found[i]).holds;
    }
  }

  void invalidate() {
    if (below(20) == 0) length_ = size_t{1} << 40;
    REQUIRE_OK(dat_cache_invalidate(cache_, address_, length_));
    for (Item& item : items_) {
      expected_.invalidations += overlaps(item);
      item.invalid |= overlaps(item);
    }
  }

  void flush() {
    REQUIRE_OK(dat_cache_flush(cache_));
    expect_stale_gone();
  }

  // The list is kept in order of last release.
  void release_some() {
    auto next = items_.begin();
    for (size_t left = items_.size(); left > 0; --left) {
      const auto item = next++;
      if (item->holds == 0 || below(3) != 0) continue;
      require(is_registered(item->copy.lmr_handle), "a region in use was deregistered");
      cache_.release(item->region);
      --item->holds;
      items_.splice(items_.end(), items_, item);
    }
  }

  void compare_books() {
    expected_.regions = items_.size();
    expected_.regions_in_use = std::count_if(items_.begin(), items_.end(), [](Item& item) { return item.holds > 0; });
    expected_.bytes = bytes();
    expected_.bytes_in_use = bytes_in_use();
    expected_.max_bytes = limit_;
    const DAT_CACHE_STATS actual = cache_.stats();
    require(std::memcmp(&actual, &expected_, sizeof actual) == 0, "the statistics differ");
  }

  std::mt19937 random_;
  uint8_t* memory_;
  size_t size_;
  uint64_t limit_;
  Cache cache_;
  std::list<Item> items_;
  DAT_CACHE_STATS expected_{};

  uint8_t* address_ = nullptr;
  size_t length_ = 0;
  DAT_MEM_PRIV_FLAGS rights_ = kAll;
};

// The seeds are fixed. --gtest_random_seed=N chooses others.
TEST_F(CacheTest, AgreesWithANaiveModel) {
  const auto first_seed = static_cast<unsigned>(GTEST_FLAG_GET(random_seed)) * 1000;
  const int steps = is_embedded() ? 3000 : 500;
  for (unsigned seed = first_seed; seed < first_seed + (is_embedded() ? 24 : 4); ++seed) {
    Model model(ia_, memory_, kPages, seed);
    for (int step = 0; step < steps; ++step) ASSERT_NO_THROW(model.step()) << "seed " << seed << ", step " << step;
    EXPECT_TRUE(model.expected().hits > 0 && model.expected().evictions > 0) << "seed " << seed << " tested little";
  }
}

}  // namespace
}  // namespace dapple::test
