// Who puts a message in place: a receiver that polls, or the sender for one that does not.
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <random>
#include <thread>

#include "test/shm/two_processes.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/expect.hpp"

namespace dapple::test {
namespace {

constexpr size_t kLargest = (2 << 20) + 5;

// The child posts a receive of `room` bytes, polls for a while if `polls`, and is stopped. So nothing there can take a
// message. Resumed, it reports the receive's completion and whether its buffer holds pattern 1.
struct StoppedReceiver : TwoProcesses {
  StoppedReceiver(size_t room, bool polls)
      : TwoProcesses([=](Side& side, const Channel& parent) {
          const Buffer sink(side.ia, room);
          REQUIRE_OK(side.ep.receive(sink.local()));
          for (int i = 0; i < (polls ? 100 : 1); ++i) try_dequeue(side.ep.receives);
          parent.put(sink.remote());
          raise(SIGSTOP);
          const Capture quiet;
          const DAT_DTO_COMPLETION_EVENT_DATA completion = next_completion(side.ep.receives);
          parent.put(completion);
          parent.put(completion.status == DAT_DTO_SUCCESS ? sink.holds(1, 0, completion.transfered_length)
                                                          : sink.untouched());
        }),
        sink(line().take<DAT_RMR_TRIPLET>()) {
    require(waitpid(child.pid(), nullptr, WUNTRACED) == child.pid(), "the child did not stop");
  }

  void expect_on_resuming(DAT_DTO_COMPLETION_STATUS status, size_t length) const {
    child.signal(SIGCONT);
    const auto completion = line().take<DAT_DTO_COMPLETION_EVENT_DATA>();
    EXPECT_EQ(completion.status, status);
    EXPECT_TRUE(status != DAT_DTO_SUCCESS || completion.transfered_length == length);
    EXPECT_TRUE(line().take<bool>());
  }

  DAT_RMR_TRIPLET sink;
};

class Delivery : public testing::Test {
 protected:
  void SetUp() override {
    Child prober([&](const Channel&) {
      char byte = 0;
      const iovec piece{&byte, 1};
      _exit(process_vm_readv(getppid(), &piece, 1, &piece, 1, 0) == 1 ? 0 : 1);
    });
    if (prober.wait() != 0) GTEST_SKIP() << "this system denies direct copies";
  }
};

TEST_F(Delivery, OfASendNeedsNothingOfTheReceiver) {
  for (const bool polled : {false, true}) {
    for (const size_t size : {size_t{1}, size_t{64}, size_t{40'000}, size_t{100'000}, kLargest}) {
      SCOPED_TRACE(size);
      const StoppedReceiver two(kLargest, polled);
      const Buffer source(two.ia, size);
      source.fill(1);
      ASSERT_OK(two.ep.send(source.local(), 5));
      EXPECT_TRUE(completes(two.ep.requests, 5));
      two.expect_on_resuming(DAT_DTO_SUCCESS, size);
    }
  }
}

TEST_F(Delivery, OfASendStandsWhenTheSenderThenDisconnects) {
  StoppedReceiver two(100, false);
  const Buffer source(two.ia, 100);
  source.fill(1);
  ASSERT_OK(two.ep.send(source.local(), 5));
  EXPECT_TRUE(completes(two.ep.requests, 5));
  ASSERT_OK(two.ep.ep.free());
  two.expect_on_resuming(DAT_DTO_SUCCESS, 100);
}

TEST_F(Delivery, FillsAReceiveOnlyOnceAndLetsNoWriteOvertakeTheNextSend) {
  const StoppedReceiver two(100, true);
  const Buffer first(two.ia, 100);
  const Buffer later(two.ia, 100);
  first.fill(1);
  later.fill(2);
  ASSERT_OK(two.ep.send(first.local(), 1));
  ASSERT_OK(two.ep.send(later.local(), 2));
  ASSERT_OK(two.ep.write(later.local(), two.sink, 3));
  EXPECT_TRUE(completes(two.ep.requests, 1));
  EXPECT_TRUE(stays_empty(two.ep.requests));
  two.expect_on_resuming(DAT_DTO_SUCCESS, 100);
}

TEST_F(Delivery, GoesOnForAReceiverThatPostsAndNeverDequeues) {
  constexpr int kMessages = 3;
  const TwoProcesses two([](Side& side, const Channel&) {
    const Buffer sink(side.ia, 8);
    REQUIRE_OK(side.ep.receive(sink.local()));
    try_dequeue(side.ep.receives);
    for (int i = 0; i < kMessages; ++i) {
      raise(SIGSTOP);
      REQUIRE_OK(side.ep.receive(sink.local()));
    }
  });
  const Buffer source(two.ia, 8);
  for (int i = 0; i < kMessages; ++i) {
    ASSERT_EQ(waitpid(two.child.pid(), nullptr, WUNTRACED), two.child.pid());
    ASSERT_OK(two.ep.send(source.local(), i));
    ASSERT_TRUE(completes(two.ep.requests, i));
    two.child.signal(SIGCONT);
  }
}

TEST_F(Delivery, LeavesAMessageThatDoesNotFitToTheReceiver) {
  const Capture quiet;
  const StoppedReceiver two(99, false);
  const Buffer source(two.ia, 100);
  source.fill(1);
  ASSERT_OK(two.ep.send(source.local(), 5));
  EXPECT_TRUE(stays_empty(two.ep.requests));
  two.expect_on_resuming(DAT_DTO_ERR_LOCAL_LENGTH, 0);
  EXPECT_TRUE(completes(two.ep.requests, 5, DAT_DTO_ERR_REMOTE_RESPONDER));
}

// Both sides draw the same sizes and kinds. Each has its own moods: polling its EVD, or only watching its buffer.
void play_ping_pong(const Adapter& ia, const Endpoint& ep, const Channel& line, bool leads) {
  constexpr uint64_t kRounds = 6000;
  constexpr size_t kSizes[] = {8, 8, 8, 40, 72, 136, 3000, 40'000, 70'000};
  const Buffer source(ia, 70'000);
  const Buffer sink(ia, 70'000);
  line.put(sink.remote());
  const auto target = line.take<DAT_RMR_TRIPLET>();
  std::minstd_rand script;
  std::minstd_rand moods(leads ? 2 : 3);
  bool polls = true;
  for (uint64_t round = 0; round < kRounds; ++round) {
    const size_t size = kSizes[script() % std::size(kSizes)];
    const bool by_send = script() % 2 == 0;
    if (moods() % 150 == 0) polls = !polls;
    const auto post = [&] {
      source.fill(round, 0, size - 8);
      const uint64_t number = round + 1;
      std::memcpy(source.data() + size - 8, &number, 8);
      const DAT_LMR_TRIPLET bytes = source.local(0, size);
      DAT_RMR_TRIPLET end = target;
      end.virtual_address += sink.size() - size;
      REQUIRE_OK(by_send ? ep.send(bytes, 0, DAT_COMPLETION_SUPPRESS_FLAG)
                         : ep.write(bytes, end, 0, DAT_COMPLETION_SUPPRESS_FLAG));
    };
    if (by_send) REQUIRE_OK(ep.receive(sink.local(sink.size() - size)));
    if (leads) post();
    const auto* last_word = reinterpret_cast<const uint64_t*>(sink.data() + sink.size() - 8);
    const auto deadline = Clock::now() + kPatience;
    for (int spins = 1; __atomic_load_n(last_word, __ATOMIC_ACQUIRE) != round + 1; ++spins) {
      if (polls) require(!try_dequeue(ep.requests), "a request failed");
      if (spins % 1000 != 0) continue;
      require(Clock::now() < deadline, "no message in round " + std::to_string(round));
      std::this_thread::yield();
    }
    require(sink.holds(round, sink.size() - size, size - 8), "wrong bytes in round " + std::to_string(round));
    if (by_send) require(dto_of(poll_event(ep.receives)).transfered_length == size, "the length is wrong");
    if (!leads) post();
  }
  // The last message needs its source until it has arrived.
  line.notify();
  line.await();
}

TEST(Moods, OfPollingAndWatchingLoseNothingAndKeepTheLastWordLast) {
  const TwoProcesses two([](Side& side, const Channel& parent) { play_ping_pong(side.ia, side.ep, parent, false); });
  play_ping_pong(two.ia, two.ep, two.line(), true);
  EXPECT_FALSE(try_dequeue(two.ep.receives));
}

}  // namespace
}  // namespace dapple::test
