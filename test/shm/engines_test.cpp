// Endpoints of one adapter that start out apart, and that a later endpoint connects while they are in use.
#include <future>
#include <vector>

#include "test/shm/two_processes.hpp"
#include "test/support/buffer.hpp"
#include "test/support/expect.hpp"

namespace dapple::test {
namespace {

// A connection of the adapter to itself, with one EVD for all its transfers.
struct Loop {
  explicit Loop(const Adapter& adapter) : ia(adapter) { establish(sender, listener, receiver); }

  // The source is registered anew each time, so the keys change while other threads use theirs.
  void pass(uint64_t seed, bool waiting) const {
    const Buffer source(ia, sink.size());
    source.fill(seed);
    REQUIRE_OK(receiver.receive(sink.local()));
    REQUIRE_OK(sender.send(source.local()));
    for (int i = 0; i < 2; ++i) {
      require(dto_of(waiting ? next_event(evd) : poll_event(evd)).status == DAT_DTO_SUCCESS, "a transfer failed");
    }
    require(sink.holds(seed), "the message is wrong");
  }

  const Adapter& ia;
  Evd evd = ia.make_evd(DAT_EVD_DTO_FLAG);
  Listener listener{ia};
  Buffer sink{ia, 100};
  Endpoint sender{ia, {.receives = evd, .requests = evd}};
  Endpoint receiver{ia, {.receives = evd, .requests = evd}};
};

TEST(Engines, AreJoinedWhileThreadsUseThem) {
  for (int round = 0; round < 10; ++round) {
    const Adapter ia(kEmbedded);
    const Loop loops[] = {Loop(ia), Loop(ia), Loop(ia)};
    std::vector<std::future<void>> threads;
    for (const Loop& loop : loops) {
      threads.push_back(std::async(std::launch::async, [&] {
        for (uint64_t seed = 0; seed < 300; ++seed) loop.pass(seed, seed % 100 < 10);
      }));
    }
    for (int i = 0; i < 2; ++i) Endpoint(ia, {.receives = loops[i + 1].evd, .requests = loops[i].evd});
    for (std::future<void>& thread : threads) thread.get();
  }
}

TEST(Engines, ThatAreJoinedWakeAWaiterOnEitherQueue) {
  const Adapter ia(kEmbedded);
  const Loop first(ia);
  const Loop second(ia);
  const Side peer;
  const Endpoint bridge(ia, {.receives = first.evd, .requests = second.evd});
  establish(peer.ep, first.listener, bridge);
  const Buffer buffer(peer.ia, 100);
  for (int round = 0; round < 20; ++round) {
    ASSERT_OK(bridge.send(first.sink.local(), round));
    auto waiter = std::async(std::launch::async, [&] { return completes(second.evd, round); });
    EXPECT_EQ(waiter.wait_for(std::chrono::milliseconds(1)), std::future_status::timeout);
    ASSERT_OK(peer.ep.receive(buffer.local(), round));
    EXPECT_TRUE(completes(peer.ep.receives, round));
    ASSERT_TRUE(waiter.get());
  }
}

}  // namespace
}  // namespace dapple::test
