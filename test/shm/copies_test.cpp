// How bytes move between two processes: by every path, against deregistration, and at what cost when nothing moves.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "test/shm/sandbox.hpp"
#include "test/shm/two_processes.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/expect.hpp"

namespace dapple::test {
namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

// Around the limits of a cell, an inline request, a packet, an offer, the bulk area and a direct copy.
constexpr size_t kSizes[] = {1,         7,         32,      33,   65,       32 * kKiB,    32 * kKiB + 3,
                             48 * kKiB, 64 * kKiB, 300'001, kMiB, kMiB + 3, kMiB + 8 + 1, 3 * kMiB + 5};
constexpr size_t kLargest = 3 * kMiB + 5;

// Unlike waiting, this keeps the engine watchful.
DAT_DTO_COMPLETION_STATUS spin_for_completion(DAT_EVD_HANDLE evd) {
  const auto deadline = Clock::now() + kPatience;
  DAT_EVENT event;
  while (dat_evd_dequeue(evd, &event) != DAT_SUCCESS) {
    if (Clock::now() > deadline) fail("no completion");
  }
  return dto_of(event).status;
}

void spin_for_success(DAT_EVD_HANDLE evd) {
  if (const auto status = spin_for_completion(evd); status != DAT_DTO_SUCCESS) fail(status_name(status));
}

struct Denial {
  bool here;
  bool in_child;
  const char* name;
};

// The filter comes once traffic has flowed and cannot be removed, so both ends are children of the test.
class EveryPath : public testing::TestWithParam<Denial> {};

TEST_P(EveryPath, CarriesEverySizeBeforeAndAfterDirectCopiesAreDenied) {
  const Denial denial = GetParam();
  Child test([&](const Channel&) {
    TwoProcesses two([&](Side& side, const Channel& parent) {
      const Buffer buffer(side.ia, kLargest);
      parent.put(buffer.remote());
      for (int round = 0; round < 2; ++round) {
        for (const size_t size : kSizes) {
          REQUIRE_OK(side.ep.receive(buffer.local()));
          spin_for_success(side.ep.receives);
          REQUIRE_OK(side.ep.send(buffer.local(0, size)));
          spin_for_success(side.ep.requests);
        }
        if (denial.in_child) deny_direct_copies();
      }
      parent.await();
    });
    const auto remote = two.line().take<DAT_RMR_TRIPLET>();
    const Buffer out(two.ia, kLargest);
    const Buffer in(two.ia, kLargest + 1);
    uint64_t seed = 0;
    const auto check = [&](size_t size, const char* how) {
      if (!in.holds(seed, 0, size) || !in.untouched(size)) fail(std::to_string(size) + " bytes by " + how);
      std::memset(in.data(), 0, size);
    };
    for (int round = 0; round < 2; ++round) {
      for (const size_t size : kSizes) {
        out.fill(++seed, 0, size);
        REQUIRE_OK(two.ep.write(out.local(0, size), remote, 0, DAT_COMPLETION_SUPPRESS_FLAG));
        REQUIRE_OK(two.ep.read(in.local(0, size), remote));
        spin_for_success(two.ep.requests);
        check(size, "RDMA");

        // The echo comes in two segments.
        out.fill(++seed, 0, size);
        DAT_LMR_TRIPLET parts[] = {in.local(0, size * 2 / 3), in.local(size * 2 / 3)};
        REQUIRE_OK(dat_ep_post_recv(two.ep, 2, parts, as_cookie(0), DAT_COMPLETION_DEFAULT_FLAG));
        REQUIRE_OK(two.ep.send(out.local(0, size)));
        spin_for_success(two.ep.requests);
        spin_for_success(two.ep.receives);
        check(size, "send");
      }
      if (denial.here) deny_direct_copies();
    }
  });
  EXPECT_EQ(test.wait(4 * kPatience), 0);
}

INSTANTIATE_TEST_SUITE_P(Embedded, EveryPath,
                         testing::Values(Denial{false, false, "Nowhere"}, Denial{true, false, "AtTheInitiator"},
                                         Denial{false, true, "AtTheTarget"}, Denial{true, true, "AtBoth"}),
                         [](const auto& info) { return info.param.name; });

struct Path {
  size_t size;
  bool by_send;
  bool denied;
  const char* name;
};

class LastWord : public testing::TestWithParam<Path> {};

// Every byte of a message is its number, so a word is torn if its bytes differ, and early if the body's differ from it.
TEST_P(LastWord, LandsLastAndWholeWhileTheTargetMakesNoCall) {
  const Path path = GetParam();
  constexpr int kMessages = 255;
  TwoProcesses two([&](Side& side, const Channel& parent) {
    if (path.denied) deny_direct_copies();
    const Buffer source(side.ia, path.size);
    const auto target = parent.take<DAT_RMR_TRIPLET>();
    for (int number = 1; number <= kMessages; ++number) {
      std::memset(source.data(), number, path.size);
      parent.await();
      REQUIRE_OK(path.by_send ? side.ep.send(source.local()) : side.ep.write(source.local(), target));
      spin_for_success(side.ep.requests);
    }
  });
  const Buffer sink(two.ia, path.size);
  two.line().put(sink.remote());
  const auto* last_word = reinterpret_cast<const uint64_t*>(sink.data() + path.size) - 1;
  constexpr uint64_t kEveryByte = 0x0101'0101'0101'0101;
  for (uint64_t number = 1; number <= kMessages; ++number) {
    if (path.by_send) REQUIRE_OK(two.ep.receive(sink.local()));
    two.line().notify();
    uint64_t seen = 0;
    const auto deadline = Clock::now() + kPatience;
    for (int spins = 1; (seen = __atomic_load_n(last_word, __ATOMIC_ACQUIRE)) == (number - 1) * kEveryByte; ++spins) {
      if (spins % 100'000 != 0) continue;
      ASSERT_LT(Clock::now(), deadline);
      std::this_thread::yield();
    }
    ASSERT_EQ(seen, number * kEveryByte);
    // From the end, and only a byte of each line, so as to overtake a copy that is still running.
    for (size_t at = path.size; at >= 64; at -= 64) ASSERT_TRUE(sink.data()[at - 64] == number) << "at " << at;
    if (path.by_send) require_completion(two.ep.receives);
  }
}

INSTANTIATE_TEST_SUITE_P(Embedded, LastWord,
                         testing::Values(Path{8, false, false, "DirectWord"}, Path{16 * kKiB, false, false, "Direct"},
                                         Path{16 * kKiB, false, true, "WriteInTheLane"},
                                         Path{32 * kKiB + 8, true, false, "SendInTheLane"},
                                         Path{256 * kKiB, true, false, "Offer"}),
                         [](const auto& info) { return info.param.name; });

// The child writes ones over a region without pause, until a write fails.
struct Hammered : TwoProcesses {
  Hammered(size_t size, bool denied)
      : TwoProcesses([=](Side& side, const Channel& parent) {
          if (denied) deny_direct_copies();
          const Buffer source(side.ia, size);
          std::memset(source.data(), 1, size);
          const auto target = parent.take<DAT_RMR_TRIPLET>();
          const Capture quiet;
          DAT_DTO_COMPLETION_STATUS status = DAT_DTO_SUCCESS;
          while (status == DAT_DTO_SUCCESS) {
            REQUIRE_OK(side.ep.write(source.local(), target));
            status = spin_for_completion(side.ep.requests);
          }
          parent.put(status);
        }),
        region(ia, size) {
    line().put(region.remote());
    if (!eventually([&] { return __atomic_load_n(region.data() + size - 1, __ATOMIC_ACQUIRE) != 0; })) fail("no write");
  }

  // From the end, which a write in flight has yet to reach.
  void wipe() const { std::fill(region.bytes().rbegin(), region.bytes().rend(), 0); }

  Buffer region;
};

constexpr int kRaces = 8;

TEST(Deregistration, LeavesNoWriteInFlight) {
  for (int race = 0; race < kRaces; ++race) {
    const Capture quiet;
    Hammered two(kMiB, race % 4 == 3);
    ASSERT_OK(two.region.lmr.free());
    two.wipe();
    EXPECT_EQ(two.line().take<DAT_DTO_COMPLETION_STATUS>(), DAT_DTO_ERR_REMOTE_ACCESS);
    ASSERT_TRUE(two.region.untouched());
  }
}

// A child that writes all the time is nearly always stopped with its mark set.
TEST(Deregistration, NeedsNoHelpFromAStoppedPeerWhichThenWritesNothing) {
  for (int race = 0; race < kRaces; ++race) {
    const Capture quiet;
    Hammered two(race % 2 == 0 ? 8 : kMiB, false);
    two.child.signal(SIGSTOP);
    ASSERT_EQ(waitpid(two.child.pid(), nullptr, WUNTRACED), two.child.pid());
    ASSERT_OK(two.region.lmr.free());
    two.wipe();
    two.child.signal(SIGCONT);
    EXPECT_EQ(two.line().take<DAT_DTO_COMPLETION_STATUS>(), DAT_DTO_ERR_REMOTE_ACCESS);
    ASSERT_TRUE(two.region.untouched());
  }
}

TEST(Deregistration, NeedsNoHelpFromAPeerKilledInMidCopy) {
  Hammered two(kMiB, false);
  two.child.signal(SIGKILL);
  EXPECT_OK(two.region.lmr.free());
  two.wipe();
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, two.ep.connections);
  EXPECT_TRUE(two.region.untouched());
}

TEST(Teardown, LeavesNoWriteInFlight) {
  for (int race = 0; race < kRaces; ++race) {
    Hammered two(kMiB, false);
    ASSERT_OK(two.ep.ep.free());
    two.wipe();
    EXPECT_EQ(two.line().take<DAT_DTO_COMPLETION_STATUS>(), DAT_DTO_ERR_FLUSHED);
    ASSERT_TRUE(two.region.untouched());
  }
}

TEST(Deregistration, OfAnOfferedSourceFailsTheSendAndDeliversNothing) {
  const Capture quiet;
  const Pair pair;
  Buffer source(pair.client_ia, kMiB);
  const Buffer sink(pair.server_ia, kMiB);
  source.fill(1);
  ASSERT_OK(pair.client.send(source.local(), 7));
  ASSERT_OK(source.lmr.free());
  ASSERT_OK(pair.server.receive(sink.local(), 8));
  EXPECT_TRUE(completes(pair.client.requests, 7, DAT_DTO_ERR_LOCAL_PROTECTION));
  EXPECT_TRUE(completes(pair.server.receives, 8, DAT_DTO_ERR_FLUSHED));
}

// A look at any of the connections would be a crash.
TEST(Deregistration, LooksAtNoConnectionWhosePeerIsNotCopying) {
  Child child([](const Channel&) {
    const Pair pair;
    Buffer region(pair.server_ia, kKiB);
    // Both adapters' threads are done with the connection once they have served a later request.
    const Endpoint refused(pair.client_ia);
    REQUIRE_OK(refused.connect(pair.listener.address, pair.listener.qualifier));
    REQUIRE_OK(dat_cr_reject(pair.listener.next_request(), 0, nullptr));
    require_event(refused.connections, DAT_CONNECTION_EVENT_PEER_REJECTED);
    const std::vector<void*> channels = find_channels();
    require(!channels.empty(), "no connection is mapped");
    for (void* channel : channels) mprotect(channel, sizeof(transport::ChannelMemory), PROT_NONE);
    REQUIRE_OK(region.lmr.free());
    _exit(0);
  });
  EXPECT_EQ(child.wait(), 0);
}

size_t resident_size(std::span<uint8_t> mapping) {
  const size_t page = getpagesize();
  std::vector<unsigned char> pages(mapping.size() / page);
  if (mincore(mapping.data(), mapping.size(), pages.data()) != 0) fail_system("mincore");
  return page * std::count_if(pages.begin(), pages.end(), [](unsigned char flags) { return (flags & 1) != 0; });
}

// Every lane of the connection goes round more than once, with both consumers polling.
void exercise(const Pair& pair) {
  for (const auto& [ia, ep, other_ia, other] : {std::tie(pair.client_ia, pair.client, pair.server_ia, pair.server),
                                                std::tie(pair.server_ia, pair.server, pair.client_ia, pair.client)}) {
    const Buffer here(ia, 32 * kKiB);
    const Buffer there(other_ia, 32 * kKiB);
    for (int i = 0; i < 200; ++i) {
      REQUIRE_OK(other.receive(there.local()));
      REQUIRE_OK(ep.send(here.local(), 0, DAT_COMPLETION_SUPPRESS_FLAG));
      REQUIRE_OK(ep.read(here.local(), there.remote()));
      spin_for_success(other.receives);
      spin_for_success(ep.requests);
    }
  }
}

TEST(Idle, ConnectionGivesItsMemoryBack) {
  if (getpagesize() != 4096) GTEST_SKIP() << "the figure is for pages of 4 KiB";
  // Reads then use the reply lanes.
  setenv("DAPL_SHM_DIRECT", "0", 1);
  const Pair pair;
  unsetenv("DAPL_SHM_DIRECT");
  const ChannelView channel;
  for (int round = 0; round < 2; ++round) {
    exercise(pair);
    EXPECT_TRUE(eventually([&] { return resident_size(channel.bytes()) <= 36 * kKiB; }))
        << resident_size(channel.bytes());
  }
}

long switches_of_other_threads() {
  rusage all{};
  rusage own{};
  getrusage(RUSAGE_THREAD, &own);
  getrusage(RUSAGE_SELF, &all);
  return all.ru_nvcsw - own.ru_nvcsw;
}

TEST(Idle, AdapterNeverWakes) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer has a thread of its own that wakes";
#endif
  const Pair pair;
  exercise(pair);
  // Not even for a send that has no receive.
  const Buffer unwanted(pair.client_ia, 32 * kKiB);
  ASSERT_OK(pair.client.send(unwanted.local()));
  EXPECT_TRUE(eventually([&] {
    const long before = switches_of_other_threads();
    return stays_empty(pair.client.requests, std::chrono::milliseconds(300)) && switches_of_other_threads() == before;
  }));
}

}  // namespace
}  // namespace dapple::test
