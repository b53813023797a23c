// Event dispatchers: queueing, waiting, resizing and overflow.
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <thread>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

using std::chrono::milliseconds;

// Without taking any: a wait for a full queue times out, and says how many there are.
DAT_COUNT queued_in(DAT_EVD_HANDLE evd) {
  DAT_EVENT event;
  DAT_COUNT more = -1;
  if (dat_evd_wait(evd, 0, length_of(evd), &event, &more) != DAT_TIMEOUT_EXPIRED) fail("the wait did not time out");
  return more;
}

struct Evds : OneAdapter {
  void post(uintptr_t first, uintptr_t end) const {
    for (uintptr_t value = first; value < end; ++value) REQUIRE_OK(post_software_event(evd, value));
  }

  void expect_queued(uintptr_t first, uintptr_t end) const {
    for (uintptr_t value = first; value < end; ++value) ASSERT_EQ(value_of(try_dequeue(evd).value()), value);
  }

  Evd evd = ia.make_evd(DAT_EVD_SOFTWARE_FLAG, 8);
  DAT_EVENT event{};
  DAT_COUNT more = -1;
};

TEST_F(Evds, CreateRefusesBadLengthsAndFlags) {
  Evd refused;
  for (const DAT_COUNT length : {-1, 0}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_create(ia, length, nullptr, DAT_EVD_DTO_FLAG, refused.out()));
  }
  for (const int flags : {0, 0x2}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_create(ia, 4, nullptr, static_cast<DAT_EVD_FLAGS>(flags), refused.out()));
  }
}

TEST_F(Evds, EmptyAndTimeoutAreBareResults) {
  EXPECT_EQ(dat_evd_dequeue(evd, &event), DAT_QUEUE_EMPTY);
  EXPECT_EQ(dat_evd_wait(evd, 0, 1, &event, &more), DAT_TIMEOUT_EXPIRED);
  EXPECT_EQ(more, 0);
}

TEST_F(Evds, SoftwareEventsComeOnceAndInOrder) {
  for (uintptr_t lap = 0; lap < 50; lap += 5) {
    post(lap, lap + 5);
    expect_queued(lap, lap + 5);
  }
  post(7, 8);
  EXPECT_EQ(next_event(evd).evd_handle, evd.get());
  EXPECT_TRUE(stays_empty(evd, {}));
}

TEST_F(Evds, OnlySoftwareEventsCanBePosted) {
  event.event_number = DAT_DTO_COMPLETION_EVENT;
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_post_se(evd, &event));
  EXPECT_TRUE(stays_empty(evd, {}));
}

TEST_F(Evds, AFullQueueRefusesASoftwareEventWithoutAnOverflow) {
  const auto length = static_cast<uintptr_t>(length_of(evd));
  post(0, length);
  EXPECT_DAT(DAT_QUEUE_FULL, post_software_event(evd));
  expect_queued(0, length);
  EXPECT_TRUE(stays_empty(evd, {}));
  EXPECT_TRUE(stays_empty(ia.async_evd, {}));
}

TEST_F(Evds, TheThresholdRunsFromOneToTheLength) {
  const DAT_COUNT length = length_of(evd);
  post(0, static_cast<uintptr_t>(length));
  for (const DAT_COUNT threshold : {-1, 0, length + 1}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_wait(evd, 0, threshold, &event, &more));
  }
  ASSERT_OK(dat_evd_wait(evd, 0, length, &event, &more));
  EXPECT_EQ(value_of(event), 0U);
  EXPECT_EQ(more, length - 1);
}

TEST_F(Evds, ATimeoutTakesItsTimeAndNoEvent) {
  post(0, 2);
  const Clock::time_point start = Clock::now();
  EXPECT_DAT(DAT_TIMEOUT_EXPIRED, dat_evd_wait(evd, as_timeout(milliseconds(40)), 3, &event, &more));
  EXPECT_TRUE(Clock::now() - start >= milliseconds(40));
  EXPECT_EQ(more, 2);
  expect_queued(0, 2);
}

TEST_F(Evds, AWaiterWakesAtItsThreshold) {
  EvdWaiter waiter(evd, 3);
  post(0, 2);
  EXPECT_TRUE(waiter.call.stays_blocked());
  post(2, 3);
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(value_of(waiter.event), 0U);
  EXPECT_EQ(waiter.more, 2);
}

TEST_F(Evds, AWaiterOwnsTheEvd) {
  EvdWaiter waiter(evd);
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_wait(evd, 0, 1, &event, &more));
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_dequeue(evd, &event));
  post(0, 2);
  ASSERT_OK(waiter.call.result());
  expect_queued(1, 2);
}

TEST_F(Evds, UnwaitableEndsAndRefusesWaitsButNotDequeues) {
  EvdWaiter waiter(evd);
  ASSERT_OK(dat_evd_set_unwaitable(evd));
  EXPECT_DAT(DAT_INVALID_STATE, waiter.call.result());
  EXPECT_OK(dat_evd_set_unwaitable(evd));
  post(0, 2);
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_wait(evd, kLongWait, 1, &event, &more));
  expect_queued(0, 1);
  EXPECT_OK(dat_evd_clear_unwaitable(evd));
  EXPECT_OK(dat_evd_clear_unwaitable(evd));
  EXPECT_EQ(value_of(next_event(evd)), 1U);
}

TEST_F(Evds, AWaiterIsReleasedThoughUnwaitableIsClearedAtOnce) {
  EvdWaiter waiter(evd);
  ASSERT_OK(dat_evd_set_unwaitable(evd));
  ASSERT_OK(dat_evd_clear_unwaitable(evd));
  EXPECT_DAT(DAT_INVALID_STATE, waiter.call.result());
}

TEST_F(Evds, DisablingDoesNotAffectAWaiter) {
  ASSERT_OK(dat_evd_disable(evd));
  EvdWaiter waiter(evd);
  post(0, 1);
  EXPECT_OK(waiter.call.result());
}

TEST_F(Evds, ASignalInterruptsAWait) {
  if (!signals_end_timed_waits()) GTEST_SKIP() << "before Linux 5.16 no signal ends a timed wait for connections";
  struct sigaction handler {};
  struct sigaction previous {};
  handler.sa_handler = [](int) {};
  ASSERT_EQ(sigaction(SIGUSR1, &handler, &previous), 0);
  const Evd of_transfers = ia.make_evd(DAT_EVD_DTO_FLAG);
  for (DAT_EVD_HANDLE interrupted : {evd.get(), of_transfers.get()}) {
    EvdWaiter waiter(interrupted);
    EXPECT_TRUE(eventually([&] {
      tgkill(getpid(), waiter.call.thread_id(), SIGUSR1);
      return waiter.call.returns_within(kQuietPeriod);
    }));
    EXPECT_DAT(DAT_INTERRUPTED_CALL, waiter.call.result());
    EXPECT_TRUE(stays_empty(interrupted, {}));
  }
  sigaction(SIGUSR1, &previous, nullptr);
}

TEST_F(Evds, FreeingAbortsTheWaiter) {
  for (const unsigned streams : {DAT_EVD_SOFTWARE_FLAG, DAT_EVD_DTO_FLAG}) {
    Evd doomed = ia.make_evd(streams);
    EvdWaiter waiter(doomed);
    ASSERT_OK(doomed.free());
    EXPECT_DAT(DAT_ABORT, waiter.call.result());
  }
}

TEST_F(Evds, EachEventSourceHoldsOffTheFree) {
  Evd fed = ia.make_evd(DAT_EVD_DEFAULT_FLAG);
  for (const EndpointOptions& options :
       {EndpointOptions{.receives = fed}, EndpointOptions{.requests = fed}, EndpointOptions{.connections = fed}}) {
    const Endpoint endpoint(ia, options);
    EXPECT_DAT(DAT_INVALID_STATE, fed.free());
  }
  Psp psp;
  DAT_CONN_QUAL qualifier = 0;
  ASSERT_OK(dat_psp_create_any(ia, &qualifier, fed, DAT_PSP_CONSUMER_FLAG, psp.out()));
  EXPECT_DAT(DAT_INVALID_STATE, fed.free());
  ASSERT_OK(psp.free());
  EXPECT_OK(fed.free());
}

TEST_F(Evds, ResizeKeepsTheEventsAndTheirOrder) {
  post(0, 6);
  expect_queued(0, 5);
  post(6, 12);
  ASSERT_OK(dat_evd_resize(evd, 100));
  EXPECT_GE(length_of(evd), 100);
  post(12, 105);
  expect_queued(5, 100);
  for (const DAT_COUNT length : {-1, 0}) EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_resize(evd, length));
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_resize(evd, 4));
  ASSERT_OK(dat_evd_resize(evd, 5));
  expect_queued(100, 105);
}

TEST_F(Evds, ResizeLeavesAWaiterWaiting) {
  EvdWaiter waiter(evd, 2);
  post(0, 1);
  ASSERT_OK(dat_evd_resize(evd, 500));
  post(1, 2);
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(value_of(waiter.event), 0U);
}

struct CompletionEvds : Connected {
  // Returns when the messages have been received.
  void deliver(uint64_t first, uint64_t end) const {
    for (uint64_t cookie = first; cookie < end; ++cookie) {
      REQUIRE_OK(server.receive(far.local(), cookie));
      REQUIRE_OK(client.send(near.local(0, 8)));
      require_completion(client.requests);
    }
  }

  void expect_received(uint64_t first, uint64_t end) const {
    for (uint64_t cookie = first; cookie < end; ++cookie) ASSERT_TRUE(completes(server.receives, cookie));
  }
};

TEST_F(CompletionEvds, CompletionsCountTowardsAThreshold) {
  EvdWaiter waiter(server.receives, 4);
  deliver(0, 3);
  EXPECT_TRUE(waiter.call.stays_blocked());
  deliver(3, 4);
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(dto_of(waiter.event).user_cookie.as_64, 0U);
  EXPECT_EQ(waiter.more, 3);
  expect_received(1, 4);
}

TEST_F(CompletionEvds, AThresholdMayExceedWhatIsPolledAtATime) {
  deliver(0, 50);
  DAT_EVENT event;
  DAT_COUNT more = 0;
  ASSERT_OK(dat_evd_wait(server.receives, kLongWait, 50, &event, &more));
  EXPECT_EQ(more, 49);
  expect_received(1, 50);
}

TEST_F(CompletionEvds, SuppressedRequestsDoNotCountTowardsAThreshold) {
  for (uint64_t i = 0; i < 60; ++i) {
    ASSERT_OK(client.write(near.local(0, 8), far.remote(), i, i == 59 ? kNoFlags : DAT_COMPLETION_SUPPRESS_FLAG));
  }
  EXPECT_TRUE(eventually([&] { return queued_in(client.requests) > 0; }));
  EXPECT_EQ(queued_in(client.requests), 1);
}

TEST_F(CompletionEvds, ResizeLosesNoCompletion) {
  reconnect({}, {.queue_length = 8});
  deliver(0, 6);
  expect_received(0, 1);
  deliver(6, 8);
  ASSERT_OK(dat_evd_resize(server.receives, 60));
  deliver(8, 50);
  expect_received(1, 47);
  ASSERT_OK(dat_evd_resize(server.receives, 4));
  expect_received(47, 50);
  EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
}

// Not every device can resize a queue, and none can move an endpoint to another.
TEST_F(CompletionEvds, OneThatHasGrownHoldsAllThatItsEndpointsComplete) {
  constexpr uint64_t kEach = 300;
  const Evd evd = client_ia.make_evd(DAT_EVD_DTO_FLAG, 4);
  EndpointOptions deep{.requests = evd};
  deep.attributes.max_request_dtos = kEach;
  reconnect(deep);
  ASSERT_OK(dat_evd_resize(evd, 2 * kEach));
  const Endpoint later(client_ia, deep);
  const Endpoint later_server(server_ia);
  establish(later, listener, later_server);
  for (uint64_t i = 0; i < 2 * kEach; ++i)
    ASSERT_OK((i % 2 == 0 ? client : later).write(near.local(i, 1), far.remote(i, 1), i));
  ASSERT_TRUE(eventually([&] { return far.holds(1, 0, 2 * kEach); }));
  uint64_t next[] = {0, 1};
  for (uint64_t i = 0; i < 2 * kEach; ++i) {
    const uint64_t cookie = require_completion(evd).user_cookie.as_64;
    ASSERT_EQ(cookie, std::exchange(next[cookie % 2], cookie + 2));
  }
  EXPECT_TRUE(stays_empty(client_ia.async_evd, {}));
  client = Endpoint(client_ia);
}

TEST_F(CompletionEvds, AllStreamsCanShareOneEvd) {
  const Evd all = server_ia.make_evd(unsigned{DAT_EVD_DEFAULT_FLAG} | DAT_EVD_SOFTWARE_FLAG);
  const Endpoint passive(server_ia, {.receives = all, .requests = all, .connections = all});
  const Endpoint active(client_ia);
  Psp psp;
  Rmr rmr;
  DAT_CONN_QUAL qualifier = 0;
  ASSERT_OK(dat_psp_create_any(server_ia, &qualifier, all, DAT_PSP_CONSUMER_FLAG, psp.out()));
  ASSERT_OK(dat_rmr_create(server_ia.pz, rmr.out()));
  const auto wakes_for = [&](int number, const std::function<DAT_RETURN()>& cause) {
    EvdWaiter waiter(all);
    REQUIRE_OK(cause());
    REQUIRE_OK(waiter.call.result());
    EXPECT_TRUE(has_number(number, waiter.event));
    return waiter.event;
  };
  DAT_CR_HANDLE cr = wakes_for(DAT_CONNECTION_REQUEST_EVENT, [&] {
                       return active.connect(listener.address, qualifier);
                     }).event_data.cr_arrival_event_data.cr_handle;
  wakes_for(DAT_CONNECTION_EVENT_ESTABLISHED, [&] { return passive.accept(cr); });
  ASSERT_EVENT(DAT_CONNECTION_EVENT_ESTABLISHED, active.connections);
  ASSERT_OK(passive.receive(far.local()));
  wakes_for(DAT_DTO_COMPLETION_EVENT, [&] { return active.send(near.local()); });
  wakes_for(DAT_DTO_COMPLETION_EVENT, [&] { return passive.write(far.local(), near.remote()); });
  wakes_for(DAT_RMR_BIND_COMPLETION_EVENT, [&] { return post_bind(rmr, far, far.local(), passive); });
  wakes_for(DAT_SOFTWARE_EVENT, [&] { return post_software_event(all); });
  wakes_for(DAT_CONNECTION_EVENT_DISCONNECTED, [&] { return active.disconnect(); });
}

TEST_F(CompletionEvds, AnOverflowIsReportedOnceUntilEmptiedAndLosesNothing) {
  reconnect({}, {.queue_length = 4});
  ASSERT_OK(server.disconnect());
  ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  const uint64_t flood = 3 * static_cast<uint64_t>(length_of(server.receives));
  for (int round = 0; round < 2; ++round) {
    for (uint64_t i = 0; i < flood; ++i) ASSERT_OK(server.receive(far.local(), i));
    const DAT_EVENT overflow = require_event(server_ia.async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW);
    EXPECT_EQ(overflow.event_data.asynch_error_event_data.dat_handle, server.receives);
    EXPECT_EQ(overflow.event_data.asynch_error_event_data.reason, DAT_EVD_OVERFLOW_ERROR);
    for (uint64_t i = 0; i < flood; ++i) ASSERT_TRUE(completes(server.receives, i, DAT_DTO_ERR_FLUSHED));
    EXPECT_TRUE(stays_empty(server.receives, {}));
    EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
  }
}

TEST_F(CompletionEvds, MoreMessagesThanTheLengthAreReportedAndEachReceiveStillCompletesOnce) {
  constexpr uint64_t kMessages = 60;
  reconnect({}, {.queue_length = 4});
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_OK(server.receive(far.local(), i));
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_OK(client.send(near.local(0, 8)));
  for (uint64_t i = 0; i < kMessages; ++i) next_completion(client.requests);
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_EQ(next_completion(server.receives).user_cookie.as_64, i);
  const DAT_EVENT overflow = require_event(server_ia.async_evd, DAT_ASYNC_ERROR_EVD_OVERFLOW);
  EXPECT_EQ(overflow.event_data.asynch_error_event_data.dat_handle, server.receives);
}

// MVAPICH2 ends its second thread this way.
TEST_F(CompletionEvds, AWaiterCanBeCancelled) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan no longer sees the locks of a thread that was cancelled inside ppoll";
#endif
  for (const int cancel_type : {PTHREAD_CANCEL_DEFERRED, PTHREAD_CANCEL_ASYNCHRONOUS}) {
    for (const unsigned streams : {DAT_EVD_CONNECTION_FLAG, DAT_EVD_DTO_FLAG}) {
      Evd evd = server_ia.make_evd(streams);
      DAT_EVENT event;
      DAT_COUNT more = 0;
      std::thread waiter([&] {
        pthread_setcanceltype(cancel_type, nullptr);
        dat_evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &more);
        std::abort();
      });
      EXPECT_TRUE(eventually([&] { return DAT_GET_TYPE(dat_evd_dequeue(evd, &event)) == DAT_INVALID_STATE; }));
      pthread_cancel(waiter.native_handle());
      waiter.join();
      EXPECT_TRUE(stays_empty(evd, Duration(1)));
      EXPECT_OK(evd.free());
    }
  }
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(CompletionEvds, BlockedWaitersAndIdleConnectionsUseNoCpu) {
  constexpr milliseconds kWatch(300);
  const Cno cno = client_ia.make_cno();
  ASSERT_TRUE(carries_data(client, server));
  ASSERT_OK(dat_evd_modify_cno(client.receives, cno));
  ASSERT_OK(server.receive(far.local()));
  ASSERT_OK(client.receive(near.local()));
  EvdWaiter for_transfers(server.receives);
  EvdWaiter for_connections(server.connections);
  CnoWaiter for_notification(cno);

  // Polling on a timer takes little time, so the wake-ups are counted too. The slack is for a sanitizer's thread.
  const auto wake_ups = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
  };
  long woken = 0;
  std::clock_t used = 0;
  const auto is_idle = [&] {
    woken = -wake_ups();
    used = -std::clock();
    std::this_thread::sleep_for(kWatch);
    woken += wake_ups();
    used += std::clock();
    return woken <= 6 && used < CLOCKS_PER_SEC / 200;
  };
  EXPECT_TRUE(eventually(is_idle, kPatience / 3)) << woken << " wake-ups and " << used << " us";

  ASSERT_OK(client.disconnect());
  EXPECT_OK(for_transfers.call.result());
  EXPECT_OK(for_connections.call.result());
  EXPECT_OK(for_notification.call.result());
}

}  // namespace
}  // namespace dapple::test
