// Ending connections, and freeing or closing what is still in use.
#include <thread>
#include <vector>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

struct Teardown : Connected {
  // Puts all of the client's events on one EVD.
  void reconnect_merged() {
    merged = client_ia.make_evd(DAT_EVD_DEFAULT_FLAG);
    reconnect({.receives = merged, .requests = merged, .connections = merged});
  }

  static void expect_flushed(DAT_EVD_HANDLE evd, uint64_t cookie, DAT_DTOS operation) {
    const DAT_EVENT event = next_event(evd);
    SCOPED_TRACE(describe(event));
    EXPECT_EQ(event.event_number, DAT_DTO_COMPLETION_EVENT);
    EXPECT_EQ(dto_of(event).status, DAT_DTO_ERR_FLUSHED);
    EXPECT_EQ(dto_of(event).user_cookie.as_64, cookie);
    EXPECT_EQ(dto_of(event).operation, operation);
  }

  Buffer big_near{client_ia, kUnbufferedSize};
  Buffer big_far{server_ia, kUnbufferedSize};
  Evd merged;
};

TEST_F(Teardown, EachSideGetsOneDisconnectedWhoeverAsksAndHowever) {
  for (const DAT_CLOSE_FLAGS flags : {DAT_CLOSE_ABRUPT_FLAG, DAT_CLOSE_GRACEFUL_FLAG}) {
    for (const std::string_view who : {"client", "server", "both"}) {
      SCOPED_TRACE(std::string(who) + " with flags " + std::to_string(flags));
      reconnect();
      in_parallel(2, [&](int side) {
        if (who != (side == 0 ? "server" : "client")) REQUIRE_OK((side == 0 ? client : server).disconnect(flags));
      });
      for (const Endpoint* end : {&client, &server}) {
        const DAT_EVENT event = require_event(end->connections, DAT_CONNECTION_EVENT_DISCONNECTED);
        EXPECT_EQ(event.event_data.connect_event_data.ep_handle, end->ep.get());
        EXPECT_STATE(DAT_EP_STATE_DISCONNECTED, *end);
        EXPECT_OK(end->disconnect(flags));
      }
      EXPECT_TRUE(stays_empty(client.connections));
      EXPECT_TRUE(stays_empty(server.connections, {}));
    }
  }
}

TEST_F(Teardown, DisconnectRefusesUnknownFlags) {
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.disconnect(static_cast<DAT_CLOSE_FLAGS>(2)));
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(Teardown, AGracefulDisconnectLetsRequestsFinish) {
  needs(client_ia, Feature::kResends);
  reconnect_merged();
  big_near.fill(2);
  ASSERT_OK(client.send(big_near.local(), 1));
  ASSERT_OK(client.write(near.local(), far.remote(), 2));
  ASSERT_OK(client.disconnect(DAT_CLOSE_GRACEFUL_FLAG));
  EXPECT_TRUE(stays_empty(merged));
  ASSERT_OK(server.receive(big_far.local(), 3));
  EXPECT_TRUE(completes(merged, 1));
  EXPECT_TRUE(completes(merged, 2));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, merged);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  EXPECT_TRUE(completes(server.receives, 3));
  EXPECT_TRUE(big_far.holds(2) && far.holds(1));
}

TEST_F(Teardown, AGracefulDisconnectLosesNothingThatIsOnItsWay) {
  constexpr size_t kSize = 1 << 20;
  const Buffer from(client_ia, kSize);
  const Buffer into(server_ia, kSize);
  from.fill(2);
  ASSERT_OK(server.receive(into.local(), 1));
  ASSERT_OK(client.send(from.local(), 2, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.write(near.local(), far.remote(), 3, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.disconnect(DAT_CLOSE_GRACEFUL_FLAG));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, client.connections);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  EXPECT_TRUE(completes(server.receives, 1));
  EXPECT_TRUE(into.holds(2) && far.holds(1));
  EXPECT_TRUE(stays_empty(client.requests, {}));
}

TEST_F(Teardown, AGracefulDisconnectFinishesSuppressedRequestsWhileNobodyLooks) {
  needs(client_ia, Feature::kResends);
  ASSERT_OK(client.send(big_near.local(), 1, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.write(near.local(), far.remote(), 2, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.disconnect(DAT_CLOSE_GRACEFUL_FLAG));
  ASSERT_OK(server.receive(big_far.local()));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  EXPECT_TRUE(far.holds(1));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, client.connections);
  EXPECT_TRUE(stays_empty(client.requests, {}));
}

TEST_F(Teardown, AGracefulDisconnectEndsWhenThePeerLeavesOrARequestFails) {
  needs(client_ia, Feature::kResends);
  for (const bool peer_leaves : {true, false}) {
    reconnect();
    ASSERT_OK(client.send(big_near.local(), 1));
    ASSERT_OK(client.disconnect(DAT_CLOSE_GRACEFUL_FLAG));
    ASSERT_OK(peer_leaves ? server.disconnect() : server.receive(far.local(0, 8)));
    EXPECT_TRUE(connection_ends(client));
    EXPECT_NE(next_completion(client.requests).status, DAT_DTO_SUCCESS);
  }
}

TEST_F(Teardown, SuccessesThenTheEventThenFlushedReceivesThenFlushedRequests) {
  needs(client_ia, Feature::kResends);
  for (const bool peer_leaves : {true, false}) {
    reconnect_merged();
    for (uint64_t cookie = 1; cookie <= 3; ++cookie) ASSERT_OK(client.receive(near.local(), cookie));
    ASSERT_OK(server.send(far.local()));
    require_completion(server.requests);
    ASSERT_OK(client.send(big_near.local(), 4));
    ASSERT_OK(client.write(near.local(), far.remote(), 5, DAT_COMPLETION_SUPPRESS_FLAG));
    ASSERT_OK(client.read(near.local(), far.remote(), 6));
    ASSERT_OK((peer_leaves ? server : client).disconnect());

    EXPECT_TRUE(completes(merged, 1));
    EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, merged);
    expect_flushed(merged, 2, DAT_DTO_RECEIVE);
    expect_flushed(merged, 3, DAT_DTO_RECEIVE);
    expect_flushed(merged, 4, DAT_DTO_SEND);
    expect_flushed(merged, 5, DAT_DTO_RDMA_WRITE);
    expect_flushed(merged, 6, DAT_DTO_RDMA_READ);
    EXPECT_TRUE(stays_empty(merged));
  }
}

TEST_F(Teardown, TheFailedCompletionComesBeforeBrokenAndTheFlushedOnesAfter) {
  needs(client_ia, Feature::kAcknowledgements);
  reconnect_merged();
  ASSERT_OK(client.receive(near.local(), 1));
  ASSERT_OK(client.write(near.local(), far.remote(), 2));
  ASSERT_OK(client.write(near.local(), far.remote(1, kPage), 3));
  ASSERT_OK(client.write(near.local(), far.remote(), 4));
  EXPECT_TRUE(completes(merged, 2));
  EXPECT_TRUE(completes(merged, 3, DAT_DTO_ERR_REMOTE_ACCESS));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_BROKEN, merged);
  expect_flushed(merged, 1, DAT_DTO_RECEIVE);
  expect_flushed(merged, 4, DAT_DTO_RDMA_WRITE);
}

// Intel MPI looks for the reason as soon as it sees a flush.
TEST_F(Teardown, DisconnectedIsQueuedByTheTimeAFlushCanBeSeenOnAnotherEvd) {
  for (int round = 0; round < 5; ++round) {
    reconnect();
    ASSERT_OK(server.receive(far.local()));
    in_parallel(2, [&](int side) {
      if (side == 0) return REQUIRE_OK(client.disconnect());
      const Clock::time_point deadline = Clock::now() + kPatience;
      while (!try_dequeue(server.receives)) ASSERT_TRUE(Clock::now() < deadline);
      EXPECT_TRUE(has_number(DAT_CONNECTION_EVENT_DISCONNECTED, try_dequeue(server.connections).value_or(DAT_EVENT{})));
    });
  }
}

TEST_F(Teardown, AMarkerPostedAfterTheEndIsFlushedLast) {
  needs(client_ia, Feature::kResends);
  ASSERT_OK(client.receive(near.local(), 1));
  ASSERT_OK(client.send(big_near.local(), 1));
  ASSERT_OK(client.disconnect());
  ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, client.connections);
  ASSERT_OK(client.receive(near.local(), 2));
  ASSERT_OK(client.send(near.local(), 2, DAT_COMPLETION_SUPPRESS_FLAG));
  for (uint64_t cookie = 1; cookie <= 2; ++cookie) {
    expect_flushed(client.receives, cookie, DAT_DTO_RECEIVE);
    expect_flushed(client.requests, cookie, DAT_DTO_SEND);
  }
}

TEST_F(Teardown, FreeingAnEndpointFlushesItAndDisconnectsItsPeer) {
  needs(client_ia, Feature::kResends);
  DAT_EP_HANDLE freed = client;
  for (uint64_t cookie = 1; cookie <= 2; ++cookie) ASSERT_OK(client.receive(near.local(), cookie));
  ASSERT_OK(server.send(far.local()));
  require_completion(server.requests);
  ASSERT_OK(client.send(big_near.local(), 3));
  ASSERT_OK(client.ep.free());

  const DAT_DTO_COMPLETION_EVENT_DATA received = require_completion(client.receives);
  EXPECT_EQ(received.user_cookie.as_64, 1U);
  EXPECT_EQ(received.ep_handle, freed);
  expect_flushed(client.receives, 2, DAT_DTO_RECEIVE);
  expect_flushed(client.requests, 3, DAT_DTO_SEND);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  for (DAT_EVD_HANDLE evd : {client.receives, client.requests, client.connections}) EXPECT_TRUE(stays_empty(evd, {}));
}

TEST_F(Teardown, FreeingOneEndpointLeavesTheCompletionsOfOthersOnItsEvd) {
  const Endpoint second_client(client_ia);
  const Endpoint second_server(server_ia, {.receives = server.receives});
  establish(second_client, listener, second_server);
  for (uint64_t i = 0; i < 6; ++i) {
    const Endpoint& sender = i % 2 == 0 ? client : second_client;
    ASSERT_OK((i % 2 == 0 ? server : second_server).receive(far.local(), i));
    ASSERT_OK(sender.send(near.local()));
    require_completion(sender.requests);
  }
  ASSERT_OK(server.ep.free());
  std::string cookies[2];
  for (int i = 0; i < 6; ++i) {
    const uint64_t cookie = require_completion(server.receives).user_cookie.as_64;
    cookies[cookie % 2] += std::to_string(cookie);
  }
  EXPECT_EQ(cookies[0] + cookies[1], "024135");
  EXPECT_TRUE(carries_data(second_client, second_server));
}

TEST_F(Teardown, NoByteLandsAfterTheFlush) {
  ASSERT_OK(server.receive(far.local(), 1));
  {
    const Stall unaware(client_ia);
    ASSERT_OK(server.disconnect());
    expect_flushed(server.receives, 1, DAT_DTO_RECEIVE);
    ASSERT_OK(client.write(near.local(), far.remote()));
    ASSERT_OK(client.send(near.local()));
    EXPECT_FALSE(eventually([&] { return !far.untouched(); }, kQuietPeriod));
  }
  for (int i = 0; i < 2; ++i) EXPECT_NE(next_completion(client.requests).status, DAT_DTO_SUCCESS);
  EXPECT_TRUE(far.untouched());
}

TEST_F(Teardown, ARegionCanBeFreedWithReceivesStillPosted) {
  ASSERT_OK(server.receive(far.local(), 1));
  EXPECT_OK(far.lmr.free());
  ASSERT_OK(server.disconnect(DAT_CLOSE_GRACEFUL_FLAG));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  expect_flushed(server.receives, 1, DAT_DTO_RECEIVE);
}

// Open MPI never disconnects, ignores these results, and frees its regions last.
TEST_F(Teardown, FreesThatAreRefusedLeaveEverythingWorking) {
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_free(server.receives));
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_free(server.connections));
  EXPECT_DAT(DAT_INVALID_STATE, server_ia.pz.free());
  EXPECT_DAT(DAT_INVALID_STATE, server_ia.close(DAT_CLOSE_GRACEFUL_FLAG));
  EXPECT_OK(far.lmr.free());
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(Teardown, AnAbruptCloseWakesEveryWaiter) {
  const Cno cno = server_ia.make_cno();
  const Cno without_evds = server_ia.make_cno();
  ASSERT_OK(dat_evd_modify_cno(server.requests, cno));
  EvdWaiter evd_waiters[] = {EvdWaiter(server.receives), EvdWaiter(server.connections), EvdWaiter(listener.requests),
                             EvdWaiter(server_ia.async_evd)};
  CnoWaiter cno_waiters[] = {CnoWaiter(cno), CnoWaiter(without_evds)};
  ASSERT_OK(server_ia.close());
  for (EvdWaiter& waiter : evd_waiters) EXPECT_DAT(DAT_ABORT, waiter.call.result());
  for (CnoWaiter& waiter : cno_waiters) {
    EXPECT_OK(waiter.call.result());
    EXPECT_EQ(waiter.evd, DAT_HANDLE_NULL);
  }
}

TEST_F(Teardown, ASendSucceedsThoughItsReceiverDisconnectsAtOnce) {
  for (uint64_t round = 0; round < 30; ++round) {
    const Endpoint sender(client_ia);
    const Endpoint receiver(server_ia);
    establish(sender, listener, receiver);
    ASSERT_OK(receiver.receive(far.local(0, 12)));
    const std::jthread leaver([&] {
      require_completion(receiver.receives);
      EXPECT_OK(receiver.disconnect());
    });
    ASSERT_OK(sender.send(near.local(0, 12), round));
    ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, sender.connections);
    ASSERT_TRUE(completes(sender.requests, round));
  }
}

TEST_F(Teardown, AnAbruptCloseEndsConnectionsRequestsAndListeners) {
  const Endpoint pending(client_ia);
  Rmr rmr;
  ASSERT_OK(dat_rmr_create(server_ia.pz, rmr.out()));
  ASSERT_OK(post_bind(rmr, far, far.local(), server));
  ASSERT_OK(server.receive(far.local()));
  if (has(server_ia, Feature::kResends)) REQUIRE_OK(server.send(big_far.local()));
  ASSERT_OK(pending.connect(listener.address, listener.qualifier));
  listener.next_request();
  ASSERT_OK(server_ia.close());
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, client.connections);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_NON_PEER_REJECTED, pending.connections);
}

TEST_F(Teardown, ASendToAPeerThatHasGoneCompletesOnceAndInError) {
  {
    const Stall unaware(client_ia);
    ASSERT_OK(server_ia.close());
    for (uint64_t cookie = 0; cookie < 3; ++cookie) ASSERT_OK(client.send(near.local(), cookie));
  }
  for (uint64_t cookie = 0; cookie < 3; ++cookie) {
    const DAT_DTO_COMPLETION_EVENT_DATA sent = next_completion(client.requests);
    EXPECT_EQ(sent.user_cookie.as_64, cookie);
    EXPECT_NE(sent.status, DAT_DTO_SUCCESS);
  }
  EXPECT_TRUE(connection_ends(client));
  EXPECT_TRUE(stays_empty(client.requests));
}

TEST(GracefulClose, SucceedsOnceEverythingIsFreed) {
  Adapter ia;
  {
    const Listener listener(ia);
    const Buffer buffer(ia, kPage);
    const Endpoint active(ia);
    const Endpoint passive(ia);
    const Endpoint refused(ia);
    establish(active, listener, passive);
    REQUIRE_OK(passive.receive(buffer.local()));
    REQUIRE_OK(refused.connect(listener.address, listener.qualifier));
    REQUIRE_OK(reject(listener.next_request()));
  }
  EXPECT_OK(ia.pz.free());
  EXPECT_OK(ia.close(DAT_CLOSE_GRACEFUL_FLAG));
}

}  // namespace
}  // namespace dapple::test
