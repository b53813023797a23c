// Shared receive queues.
#include <set>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

// Two connections whose server ends draw on one queue. Buffer number `i` is slot `i` of the server's page.
struct SharedQueues : TwoAdapters {
  static constexpr DAT_COUNT kDepth = 8;
  static constexpr size_t kSlot = 128;

  SharedQueues() {
    server = Endpoint(server_ia, {.srq = srq});
    establish(client, listener, server);
    establish(second_client, listener, second_server);
  }

  void post(uint64_t first, uint64_t end) const {
    for (uint64_t i = first; i < end; ++i) REQUIRE_OK(post_shared_receive(srq, far.local(i * kSlot, kSlot), i));
  }

  void send(const Endpoint& sender, int messages = 1) const {
    for (int i = 0; i < messages; ++i) {
      REQUIRE_OK(sender.send(near.local(0, kSlot)));
      require_completion(sender.requests);
    }
  }

  // Returns the buffer's number.
  uint64_t take(const Endpoint& receiver) const {
    const DAT_DTO_COMPLETION_EVENT_DATA received = require_completion(receiver.receives);
    EXPECT_EQ(received.ep_handle, receiver.ep.get());
#if DAT_VERSION_MAJOR > 1
    EXPECT_EQ(received.operation, DAT_DTO_RECEIVE);
#endif
    EXPECT_EQ(received.transfered_length, kSlot);
    EXPECT_TRUE(far.holds(1, received.user_cookie.as_64 * kSlot, kSlot));
    return received.user_cookie.as_64;
  }

  DAT_SRQ_PARAM query() const {
    DAT_SRQ_PARAM param{};
    REQUIRE_OK(dat_srq_query(srq, DAT_SRQ_FIELD_ALL, &param));
    return param;
  }

  void expect_one_async_event(DAT_EVENT_NUMBER number, DAT_HANDLE subject, std::optional<DAT_COUNT> reason) const {
    const DAT_ASYNCH_ERROR_EVENT_DATA event =
        require_event(server_ia.async_evd, number).event_data.asynch_error_event_data;
    EXPECT_EQ(event.dat_handle, subject);
    EXPECT_EQ(event.reason, reason.value_or(event.reason));
    EXPECT_TRUE(stays_empty(server_ia.async_evd));
  }

  void expect_one_low_watermark_event() const {
    expect_one_async_event(DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, srq, DAT_SRQ_LOW_WATERMARK_EVENT);
  }

  Srq srq = needs(server_ia, Feature::kSharedQueues).make_srq(kDepth, 2);
  Endpoint second_client{client_ia};
  Endpoint second_server{server_ia, {.srq = srq}};
};

TEST_F(SharedQueues, EachMessageTakesABufferAndCompletesAtItsOwnEndpoint) {
  EXPECT_EQ(server_ia.provider.srq_supported, DAT_TRUE);
  EXPECT_EQ(query_endpoint(server).srq_handle, srq.get());
  std::set<uint64_t> used;
  for (uint64_t lap = 0; lap < 24; lap += 6) {
    post(lap, lap + 6);
    for (int i = 0; i < 3; ++i) {
      send(client);
      send(second_client);
    }
    // The later messages are taken first, so the buffers come back out of order.
    for (int i = 0; i < 3; ++i) used.insert(take(second_server));
    for (int i = 0; i < 3; ++i) used.insert(take(server));
  }
  EXPECT_EQ(used.size(), 24U);
}

TEST_F(SharedQueues, AMessageWaitsForABufferAndIsScatteredOverIt) {
  needs(client_ia, Feature::kResends);
  ASSERT_OK(client.send(near.local(0, 100)));
  EXPECT_TRUE(stays_empty(server.receives));
  DAT_LMR_TRIPLET halves[] = {far.local(0, 50), far.local(50, 50)};
  ASSERT_OK(dat_srq_post_recv(srq, 2, halves, as_cookie(4)));
  EXPECT_TRUE(completes(server.receives, 4));
  EXPECT_TRUE(far.holds(1, 0, 100));
}

TEST_F(SharedQueues, BadAttributesAndPostsAreRefused) {
  const DAT_IA_ATTR& limits = server_ia.limits;
  for (DAT_SRQ_ATTR attributes : {DAT_SRQ_ATTR{-1, 1, 0},
                                  {0, 1, 0},
                                  {limits.max_recv_per_srq + 1, 1, 0},
                                  {4, -1, 0},
                                  {4, limits.max_iov_segments_per_dto + 1, 0},
                                  {4, 1, 5},
                                  {4, 1, -1}}) {
    Srq refused;
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_srq_create(server_ia, server_ia.pz, &attributes, refused.out()))
        << attributes.max_recv_dtos << ", " << attributes.max_recv_iov << ", " << attributes.low_watermark;
  }
  DAT_LMR_TRIPLET segments[] = {far.local(), far.local(), far.local()};
  for (const DAT_COUNT count : {-1, 3}) EXPECT_DAT(DAT_INVALID_PARAMETER, dat_srq_post_recv(srq, count, segments, {}));
  Ep ep;
  EXPECT_DAT(DAT_INVALID_HANDLE,
             dat_ep_create_with_srq(server_ia, nullptr, server.receives, nullptr, nullptr, srq, nullptr, ep.out()));
  EXPECT_DAT(DAT_INVALID_HANDLE,
             dat_ep_create_with_srq(server_ia, server_ia.pz, nullptr, nullptr, nullptr, srq, nullptr, ep.out()));
  EXPECT_DAT(DAT_INVALID_STATE, server.receive(far.local()));
  post(0, kDepth);
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, post_shared_receive(srq, far.local()));
}

TEST_F(SharedQueues, QueryCountsBuffers) {
  EXPECT_NE(server_ia.provider.srq_info_supported, 0);
  post(0, 5);
  send(client, 2);
  take(server);
  take(server);
  EXPECT_EQ(query().available_dto_count, 3);
  EXPECT_EQ(query().outstanding_dto_count, 3);
  DAT_COUNT held = 0;
  ASSERT_OK(dat_ep_recv_query(server, &held, nullptr));
  EXPECT_EQ(held, DAT_VALUE_UNKNOWN);
}

TEST_F(SharedQueues, ResizeKeepsTheBuffers) {
  needs(client_ia, Feature::kGrowingSharedQueues);
  post(0, 6);
  send(client, 2);
  std::set<uint64_t> used{take(server)};
  ASSERT_OK(dat_srq_resize(srq, 24));
  EXPECT_EQ(query().max_recv_dtos, 24);
  post(6, 24);
  send(client, 18);
  for (int i = 0; i < 19; ++i) used.insert(take(server));

  for (const DAT_COUNT size : {-1, 0, server_ia.limits.max_recv_per_srq + 1}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_srq_resize(srq, size));
  }
  EXPECT_DAT(DAT_INVALID_STATE, dat_srq_resize(srq, 3));
  ASSERT_OK(dat_srq_resize(srq, 4));
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, post_shared_receive(srq, far.local()));
  send(second_client, 4);
  for (int i = 0; i < 4; ++i) used.insert(take(second_server));
  EXPECT_EQ(used.size(), 24U);
}

TEST_F(SharedQueues, TheLowWatermarkFiresOncePerSettingWhileNobodyPolls) {
  EXPECT_NE(server_ia.provider.srq_watermarks_supported, 0);
  post(0, 6);
  for (const DAT_COUNT level : {-1, kDepth + 1}) EXPECT_DAT(DAT_INVALID_PARAMETER, dat_srq_set_lw(srq, level));
  ASSERT_OK(dat_srq_set_lw(srq, 4));
  send(client, 2);
  EXPECT_TRUE(stays_empty(server_ia.async_evd));
  send(client, 2);
  expect_one_low_watermark_event();

  ASSERT_OK(dat_srq_set_lw(srq, 3));
  expect_one_low_watermark_event();
  send(client);
  EXPECT_TRUE(stays_empty(server_ia.async_evd));
}

TEST_F(SharedQueues, AQueueCannotShrinkBelowItsLowWatermark) {
  needs(client_ia, Feature::kGrowingSharedQueues);
  post(0, 5);
  ASSERT_OK(dat_srq_set_lw(srq, 5));
  EXPECT_DAT(DAT_INVALID_STATE, dat_srq_resize(srq, 4));
  ASSERT_OK(dat_srq_resize(srq, 20));
  send(client);
  expect_one_low_watermark_event();
}

TEST_F(SharedQueues, AnEndpointCanOnlyPassWatermarksOfZero) {
  post(0, 4);
  ASSERT_OK(dat_ep_set_watermark(server, 1, 1));
  send(client);
  take(server);
  EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
  ASSERT_OK(dat_ep_set_watermark(server, 0, DAT_WATERMARK_INFINITE));
  send(client);
  take(server);
  expect_one_async_event(DAT_ASYNC_ERROR_EP_BROKEN, server, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
  ASSERT_OK(dat_ep_set_watermark(server, DAT_WATERMARK_INFINITE, 0));
  ASSERT_OK(client.send(near.local(0, kSlot)));
  next_completion(server.receives);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_BROKEN, server.connections);
}

// The incumbent's dtestsrq waits for exactly this event.
TEST_F(SharedQueues, ADisconnectGivesOneAsyncEventAndLeavesTheBuffersToOthers) {
  post(0, 2);
  ASSERT_OK(client.disconnect());
  ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  expect_one_async_event(DAT_ASYNC_ERROR_EP_BROKEN, server, std::nullopt);
  EXPECT_TRUE(stays_empty(server.receives, {}));
  send(second_client);
  take(second_server);

  ASSERT_OK(dat_ep_reset(server));
  client = Endpoint(client_ia);
  establish(client, listener, server);
  send(client);
  take(server);
  ASSERT_OK(server.disconnect());
  expect_one_async_event(DAT_ASYNC_ERROR_EP_BROKEN, server, std::nullopt);
}

TEST_F(SharedQueues, ABufferThatIsTooShortBreaksOnlyItsConnection) {
  post(0, 2);
  ASSERT_OK(client.send(near.local(0, kSlot + 1)));
  EXPECT_NE(next_completion(server.receives).status, DAT_DTO_SUCCESS);
  EXPECT_TRUE(connection_ends(server));
  send(second_client);
  EXPECT_EQ(take(second_server), 1U);
  EXPECT_EQ(query().outstanding_dto_count, 0);
}

TEST_F(SharedQueues, CompletionsOutliveTheEndpointAndTheQueue) {
  post(0, 4);
  send(client, 2);
  EXPECT_DAT(DAT_INVALID_STATE, srq.free());
  ASSERT_OK(server.ep.free());
  EXPECT_DAT(DAT_INVALID_STATE, srq.free());
  ASSERT_OK(second_server.ep.free());
  ASSERT_OK(srq.free());
  for (uint64_t i = 0; i < 2; ++i) EXPECT_TRUE(completes(server.receives, i));
  EXPECT_TRUE(stays_empty(server.receives, {}));
}

TEST_F(SharedQueues, AnEndpointInAnotherZoneIsServedOnlyIfThatIsAdvertised) {
  const Pz zone = server_ia.make_pz();
  if (server_ia.provider.srq_ep_pz_difference_supported == DAT_FALSE) {
    Ep refused;
    const DAT_EP_ATTR attributes = modest_attributes();
    EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, dat_ep_create_with_srq(server_ia, zone, server.receives, server.requests,
                                                               server.connections, srq, &attributes, refused.out()));
    return;
  }
  const Endpoint active(client_ia);
  const Endpoint passive(server_ia, {.srq = srq, .pz = zone});
  establish(active, listener, passive);
  post(0, 1);
  send(active);
  take(passive);
}

}  // namespace
}  // namespace dapple::test
