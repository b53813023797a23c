// EVDs that serve more than they were made for: another adapter, longer queues, or polls beside a CNO.
#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

using SharedEvds = TwoAdapters;

TEST_F(SharedEvds, AnotherAdaptersTakesAnEndpointsConnectionEvents) {
  Evd foreign = server_ia.make_evd(DAT_EVD_CONNECTION_FLAG);
  Endpoint borrower(client_ia, {.connections = foreign});
  establish(borrower, listener, server);
  EXPECT_TRUE(carries_data(borrower, server));
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_free(foreign));
  ASSERT_OK(server.disconnect());
  const DAT_EVENT event = require_event(foreign, DAT_CONNECTION_EVENT_DISCONNECTED);
  EXPECT_EQ(event.event_data.connect_event_data.ep_handle, borrower.ep.get());
  ASSERT_OK(borrower.ep.free());
  EXPECT_OK(foreign.free());
}

// The dapltest of DAT 1.2 counts on this.
TEST_F(SharedEvds, ReceivesComeInTheOrderInWhichTheirSendsCompleted) {
  const Evd shared = needs(server_ia, Feature::kAcknowledgements).make_evd(DAT_EVD_DTO_FLAG);
  const Endpoint senders[] = {Endpoint(client_ia), Endpoint(client_ia)};
  const Endpoint receivers[] = {Endpoint(server_ia, {.receives = shared}), Endpoint(server_ia, {.receives = shared})};
  for (const int i : {0, 1}) establish(senders[i], listener, receivers[i]);
  constexpr uint64_t kSends = 4;
  for (unsigned order = 0; order < 1U << kSends; ++order) {
    for (uint64_t i = 0; i < kSends; ++i) ASSERT_OK(receivers[order >> i & 1].receive(far.local(8 * i, 8), i));
    for (uint64_t i = 0; i < kSends; ++i) {
      ASSERT_OK(senders[order >> i & 1].send(near.local(0, 8)));
      require_completion(senders[order >> i & 1].requests);
    }
    for (uint64_t i = 0; i < kSends; ++i) ASSERT_TRUE(completes(shared, i)) << "order " << order;
  }

  // A flush that the sender causes afterwards comes later too.
  for (const int i : {0, 1}) ASSERT_OK(receivers[i].receive(far.local(), i));
  ASSERT_OK(senders[1].send(near.local(0, 8)));
  require_completion(senders[1].requests);
  ASSERT_OK(senders[0].disconnect());
  ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, receivers[0].connections);
  EXPECT_TRUE(completes(shared, 1));
  EXPECT_TRUE(completes(shared, 0, DAT_DTO_ERR_FLUSHED));
}

TEST_F(SharedEvds, AnEndpointOutlivesTheAdapterOfItsConnectionEvd) {
  Adapter lender;
  const Evd foreign = lender.make_evd(DAT_EVD_CONNECTION_FLAG);
  Endpoint borrower(client_ia, {.connections = foreign});
  establish(borrower, listener, server);
  ASSERT_OK(lender.close());
  EXPECT_TRUE(carries_data(borrower, server));
  ASSERT_OK(server.disconnect());
  EXPECT_TRUE(eventually([&] { return state_of(borrower) == DAT_EP_STATE_DISCONNECTED; }));
  EXPECT_OK(borrower.ep.free());
}

TEST_F(SharedEvds, OneThatIsShorterThanItsQueuesLosesNoCompletion) {
  constexpr uint64_t kMessages = 60;
  const Endpoint receiver(server_ia, {.queue_length = 2});
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_OK(receiver.receive(far.local(), i));
  establish(client, listener, receiver);
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_OK(client.send(near.local(0, 8), i));
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_TRUE(completes(client.requests, i));
  for (uint64_t i = 0; i < kMessages; ++i) ASSERT_TRUE(completes(receiver.receives, i));
}

// The server's receives have come for a while, and its consumer has only ever polled for them.
struct IgnoredCno : Connected {
  IgnoredCno() {
    REQUIRE_OK(dat_evd_modify_cno(server.receives, cno));
    for (int i = 0; i < 4; ++i) {
      send();
      // A completion that a dequeue takes straight from the device triggers nothing, so this one is queued first.
      require(eventually([&] { return has_received(); }), "the message does not arrive");
      poll_event(server.receives);
      const Stall lets_the_adapters_thread_catch_up(server_ia);
    }
  }
  ~IgnoredCno() override { dat_evd_modify_cno(server.receives, DAT_HANDLE_NULL); }

  void send() const {
    REQUIRE_OK(server.receive(far.local()));
    REQUIRE_OK(client.send(near.local()));
    require_completion(client.requests);
  }

  bool has_received() const {
    DAT_BOOLEAN idle = DAT_FALSE;
    REQUIRE_OK(dat_ep_get_status(server, nullptr, &idle, nullptr));
    return idle == DAT_TRUE;
  }

  Cno cno = server_ia.make_cno();
};

TEST_F(IgnoredCno, KeepsItsTriggerAndWakesALaterWaiter) {
  DAT_EVD_HANDLE triggered = DAT_HANDLE_NULL;
  ASSERT_OK(dat_cno_wait(cno, 0, &triggered));
  EXPECT_EQ(triggered, server.receives);
  CnoWaiter waiter(cno);
  send();
  EXPECT_OK(waiter.call.result());
  EXPECT_EQ(waiter.evd, server.receives);
}

TEST_F(IgnoredCno, LetsAWaitOnItsEvdBeWoken) {
  EvdWaiter waiter(server.receives);
  send();
  EXPECT_OK(waiter.call.result());
}

}  // namespace
}  // namespace dapple::test
