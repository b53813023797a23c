// RMRs: windows that open part of a region to a peer, for a whole zone or for one connection.
#include "test/conformance/scenes.hpp"
#include "test/support/settings.hpp"

namespace dapple::test {
namespace {

// The server's page has no remote right of its own, so only a window lets the client in.
class WindowScene : public Connected {
 protected:
  static constexpr size_t kStart = 1024;
  static constexpr size_t kLength = 512;

  explicit WindowScene(DAT_RMR_SCOPE scope) {
    if (scope == DAT_RMR_SCOPE_EP) needs(server_ia, Feature::kEndpointWindows);
    REQUIRE_OK((scope == DAT_RMR_SCOPE_PZ ? dat_rmr_create : dat_rmr_create_for_ep)(server_ia.pz, rmr.out()));
  }

  DAT_RMR_TRIPLET bind(size_t start = kStart, size_t length = kLength, unsigned rights = kRemoteRights) const {
    DAT_RMR_TRIPLET window{};
    REQUIRE_OK(post_bind(rmr, page, page.local(start, length), server, &window, rights));
    const DAT_EVENT event = require_event(server.requests, DAT_RMR_BIND_COMPLETION_EVENT);
    if (event.event_data.rmr_completion_event_data.status != DAT_RMR_BIND_SUCCESS) fail("got " + describe(event));
    return window;
  }

  testing::AssertionResult can_write(const DAT_RMR_TRIPLET& window, const Endpoint& writer) const {
    REQUIRE_OK(writer.write(near.local(0, window.segment_length), window));
    return completes(writer.requests, 0);
  }

  testing::AssertionResult is_shut(const DAT_RMR_TRIPLET& window) const {
    const std::string before(page.data(), page.data() + kPage);
    near.fill(99);
    REQUIRE_OK(client.write(near.local(0, window.segment_length), window));
    testing::AssertionResult broke = breaks_with(DAT_DTO_ERR_REMOTE_ACCESS);
    if (before != std::string(page.data(), page.data() + kPage)) return testing::AssertionFailure() << "bytes changed";
    return broke;
  }

  DAT_SEG_LENGTH bound_length() const {
    DAT_RMR_PARAM param{};
    REQUIRE_OK(dat_rmr_query(rmr, DAT_RMR_FIELD_ALL, &param));
    return param.lmr_triplet.segment_length;
  }

  Buffer page{server_ia, kPage, DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG};
  Rmr rmr;
};

struct Windows : WindowScene, testing::WithParamInterface<DAT_RMR_SCOPE> {
  Windows() : WindowScene(GetParam()) {}
};

TEST_P(Windows, ABindCompletesOnTheRequestEvdAndOpensItsRange) {
  EXPECT_EQ(server_ia.provider.rmr_scope_supported,
            has(server_ia, Feature::kEndpointWindows) ? DAT_RMR_SCOPE_ANY : DAT_RMR_SCOPE_PZ);
  EXPECT_EQ(bound_length(), 0U);
  DAT_RMR_TRIPLET window{};
  ASSERT_OK(post_bind(rmr, page, page.local(kStart, kLength), server, &window, kRemoteRights, 42));
  const DAT_EVENT event = require_event(server.requests, DAT_RMR_BIND_COMPLETION_EVENT);
  const DAT_RMR_BIND_COMPLETION_EVENT_DATA& bound = event.event_data.rmr_completion_event_data;
  EXPECT_EQ(bound.rmr_handle, rmr.get());
  EXPECT_EQ(bound.user_cookie.as_64, 42U);
  EXPECT_EQ(bound.status, DAT_RMR_BIND_SUCCESS);

  ASSERT_TRUE(can_write(window, client));
  EXPECT_TRUE(page.untouched(0, kStart) && page.holds(1, kStart, kLength) && page.untouched(kStart + kLength));
  ASSERT_OK(client.read(near.local(2048, kLength), window));
  require_completion(client.requests);
  EXPECT_TRUE(near.holds(1, 2048, kLength));
}

TEST_P(Windows, LaterPostsWaitForASuppressedBind) {
  DAT_RMR_TRIPLET window{};
  ASSERT_OK(client.receive(near.local(2048)));
  ASSERT_OK(post_bind(rmr, page, page.local(), server, &window, kRemoteRights, 1, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(server.send(far.local(0, 1), 2));
  require_completion(client.receives);
  EXPECT_TRUE(can_write(window, client));
  EXPECT_TRUE(completes(server.requests, 2));
}

TEST_P(Windows, TheirBoundsHold) {
  const std::string driver = server_ia.named_attribute("DAPL_DRIVER").value_or("");
  if (is_soft_roce(server_ia) && (driver.starts_with("mlx") || driver == "irdma")) {
    GTEST_SKIP() << "the shim does not make Soft-RoCE's windows keep their bounds, as those of " << driver << " do";
  }
  DAT_RMR_TRIPLET window = bind();
  window.virtual_address += 1;
  EXPECT_TRUE(is_shut(window));
}

TEST_P(Windows, TheirRightsHold) {
  const DAT_RMR_TRIPLET window = bind(kStart, kLength, DAT_MEM_PRIV_REMOTE_READ_FLAG);
  ASSERT_OK(client.read(near.local(0, kLength), window));
  require_completion(client.requests);
  EXPECT_TRUE(is_shut(window));
}

TEST_P(Windows, ARebindMovesTheWindowAndEndsTheOldContext) {
  const DAT_RMR_TRIPLET first = bind();
  ASSERT_TRUE(can_write(first, client));
  const DAT_RMR_TRIPLET second = bind(0, 100);
  EXPECT_NE(second.rmr_context, first.rmr_context);
  EXPECT_TRUE(can_write(second, client));
  EXPECT_TRUE(page.holds(1, 0, 100));
  EXPECT_TRUE(is_shut(first));
}

TEST_P(Windows, SuppressedRebindsOutlastTheLowByteOfTheKey) {
  for (int i = 0; i < 270; ++i) {
    ASSERT_OK(post_bind(rmr, page, page.local(), server, nullptr, kRemoteRights, 0, DAT_COMPLETION_SUPPRESS_FLAG));
  }
  EXPECT_TRUE(can_write(bind(), client));
}

TEST_P(Windows, ALengthOfZeroUnbinds) {
  const DAT_RMR_TRIPLET window = bind();
  EXPECT_DAT(DAT_INVALID_STATE, page.lmr.free());
  bind(0, 0);
  EXPECT_EQ(bound_length(), 0U);
  EXPECT_TRUE(is_shut(window));
  EXPECT_OK(page.lmr.free());
}

TEST_P(Windows, UnbindingWhatIsNotBoundDoesNoHarm) {
  bind(0, 0);
  bind(0, 0);
  EXPECT_TRUE(can_write(bind(), client));
}

TEST_P(Windows, FreeingOneShutsItAndReleasesItsRegion) {
  const DAT_RMR_TRIPLET window = bind();
  ASSERT_TRUE(can_write(window, client));
  ASSERT_OK(rmr.free());
  EXPECT_TRUE(is_shut(window));
  EXPECT_OK(page.lmr.free());
}

TEST_P(Windows, ARebindToAnotherRegionReleasesTheFirst) {
  bind();
  ASSERT_OK(post_bind(rmr, far, far.local(), server));
  ASSERT_EVENT(DAT_RMR_BIND_COMPLETION_EVENT, server.requests);
  EXPECT_OK(page.lmr.free());
  EXPECT_DAT(DAT_INVALID_STATE, far.lmr.free());
}

TEST_P(Windows, ABadBindIsRefusedAndKeepsTheOldOne) {
  const DAT_RMR_TRIPLET window = bind();
  const Pz zone = server_ia.make_pz();
  const Buffer elsewhere(server_ia, kPage, Buffer::kAllRights, zone);
  const Buffer unwritable(server_ia, kPage, DAT_MEM_PRIV_LOCAL_READ_FLAG);
  const DAT_LMR_TRIPLET whole = page.local();
  DAT_RMR_CONTEXT context = 0;
  EXPECT_DAT(DAT_INVALID_PARAMETER, post_bind(rmr, page, page.local(1, kPage), server));
  EXPECT_DAT(DAT_INVALID_PARAMETER, post_bind(rmr, page, page.local(-size_t{1}, 2), server));
  EXPECT_DAT(DAT_INVALID_PARAMETER, post_bind(rmr, page, whole, server, nullptr, 0x1000));
  EXPECT_DAT(DAT_INVALID_PARAMETER, post_bind(rmr, page, whole, server, nullptr, kRemoteRights, 0, 0x100));
  EXPECT_DAT(DAT_PROTECTION_VIOLATION, post_bind(rmr, elsewhere, elsewhere.local(), server));
  EXPECT_DAT(DAT_PRIVILEGES_VIOLATION, post_bind(rmr, unwritable, unwritable.local(), server));
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED,
             dat_rmr_bind(rmr, page.lmr, &whole, kRemoteRights, DAT_VA_TYPE_ZB, server, {}, kNoFlags, &context));
  Rmr foreign;
  ASSERT_OK(dat_rmr_create(zone, foreign.out()));
  EXPECT_DAT(DAT_PROTECTION_VIOLATION, post_bind(foreign, elsewhere, elsewhere.local(), server));
  EXPECT_TRUE(can_write(window, client));
  EXPECT_TRUE(stays_empty(server.requests, {}));
}

TEST_P(Windows, ABindThatIsFlushedLeavesTheWindowUnbound) {
  ASSERT_OK(server.disconnect());
  ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  ASSERT_OK(post_bind(rmr, page, page.local(), server));
  const DAT_EVENT event = require_event(server.requests, DAT_RMR_BIND_COMPLETION_EVENT);
  EXPECT_EQ(event.event_data.rmr_completion_event_data.status, DAT_RMR_BIND_FAILURE);
  EXPECT_EQ(bound_length(), 0U);
  EXPECT_OK(page.lmr.free());
}

TEST_P(Windows, ABindBehindAStuckSendIsSettledByFreeingTheEndpoint) {
  needs(client_ia, Feature::kResends);
  const Buffer unwanted(server_ia, kUnbufferedSize);
  ASSERT_OK(server.send(unwanted.local()));
  ASSERT_OK(post_bind(rmr, page, page.local(), server));
  EXPECT_DAT(DAT_INVALID_STATE, page.lmr.free());
  ASSERT_OK(server.ep.free());
  EXPECT_TRUE(completes(server.requests, 0, DAT_DTO_ERR_FLUSHED));
  EXPECT_EVENT(DAT_RMR_BIND_COMPLETION_EVENT, server.requests);
  EXPECT_OK(rmr.free());
  EXPECT_OK(page.lmr.free());
}

TEST_P(Windows, OneCanBeTheDestinationOfARead) {
  const DAT_RMR_TRIPLET window = bind();
  const DAT_RMR_TRIPLET from = near.remote();
  ASSERT_OK(dat_ep_post_rdma_read_to_rmr(server, &window, as_cookie(5), &from, kNoFlags));
  const DAT_DTO_COMPLETION_EVENT_DATA read = require_completion(server.requests);
  EXPECT_EQ(read.operation, DAT_DTO_RDMA_READ);
  EXPECT_EQ(read.user_cookie.as_64, 5U);
  EXPECT_EQ(read.transfered_length, kLength);
  EXPECT_TRUE(page.untouched(0, kStart) && page.holds(1, kStart, kLength) && page.untouched(kStart + kLength));
}

INSTANTIATE_TEST_SUITE_P(, Windows, testing::Values(DAT_RMR_SCOPE_PZ, DAT_RMR_SCOPE_EP), [](const auto& scope) {
  return scope.param == DAT_RMR_SCOPE_PZ ? "OfAZone" : "OfAnEndpoint";
});

struct ZoneWindows : WindowScene {
  ZoneWindows() : WindowScene(DAT_RMR_SCOPE_PZ) {}
};

TEST_F(ZoneWindows, ServeEveryConnectionOfTheZoneAndOutliveTheOneThatBoundThem) {
  const DAT_RMR_TRIPLET window = bind();
  reconnect();
  EXPECT_TRUE(can_write(window, client));
  EXPECT_EQ(bound_length(), kLength);
}

TEST_F(ZoneWindows, AReadToAnRmrChecksItsDestination) {
  const Pz zone = server_ia.make_pz();
  const Buffer elsewhere(server_ia, kPage, Buffer::kAllRights, zone);
  const DAT_RMR_TRIPLET from = near.remote();
  const auto read_to = [&](const DAT_RMR_TRIPLET& into) {
    return dat_ep_post_rdma_read_to_rmr(server, &into, {}, &from, kNoFlags);
  };
  EXPECT_DAT(DAT_PRIVILEGES_VIOLATION, read_to(bind(kStart, kLength, DAT_MEM_PRIV_REMOTE_READ_FLAG)));
  EXPECT_DAT(DAT_PRIVILEGES_VIOLATION, read_to(page.remote()));
  DAT_RMR_TRIPLET window = bind();
  ++window.segment_length;
  EXPECT_DAT(DAT_PROTECTION_VIOLATION, read_to(window));
  EXPECT_DAT(DAT_PROTECTION_VIOLATION, read_to(far.remote(1, kPage)));
  EXPECT_DAT(DAT_PROTECTION_VIOLATION, read_to(elsewhere.remote()));
  EXPECT_TRUE(page.untouched() && far.untouched());

  ASSERT_OK(read_to(far.remote()));
  require_completion(server.requests);
  EXPECT_TRUE(far.holds(1));
}

struct DeferredFrees {
  Setting mode{"DAPL_LMR_FREE", "deferred"};
};

struct WindowsWithDeferredFrees : DeferredFrees, ZoneWindows {};

TEST_F(WindowsWithDeferredFrees, AreShutAtOnceAllTheSame) {
  const DAT_RMR_TRIPLET window = bind();
  ASSERT_OK(rmr.free());
  EXPECT_TRUE(is_shut(window));
}

struct EndpointWindows : WindowScene {
  EndpointWindows() : WindowScene(DAT_RMR_SCOPE_EP) {}

  DAT_DTO_COMPLETION_EVENT_DATA send_invalidating(DAT_BOOLEAN invalidates, DAT_RMR_CONTEXT context) const {
    DAT_LMR_TRIPLET from = near.local(0, 100);
    REQUIRE_OK(server.receive(far.local()));
    REQUIRE_OK(dat_ep_post_send_with_invalidate(client, 1, &from, {}, kNoFlags, invalidates, context));
    return next_completion(server.receives);
  }
};

TEST_F(EndpointWindows, ServeNoOtherConnection) {
  const DAT_RMR_TRIPLET window = bind();
  const Endpoint first_client = std::move(client);
  const Endpoint first_server = std::move(server);
  reconnect();
  EXPECT_TRUE(is_shut(window));
  EXPECT_TRUE(can_write(window, first_client));
}

TEST_F(EndpointWindows, MoveToTheConnectionThatBindsThemNext) {
  const DAT_RMR_TRIPLET first = bind();
  const Endpoint first_client = std::move(client);
  const Endpoint first_server = std::move(server);
  reconnect();
  EXPECT_TRUE(can_write(bind(), client));
  ASSERT_OK(first_client.write(near.local(0, kLength), first));
  EXPECT_TRUE(completes(first_client.requests, 0, DAT_DTO_ERR_REMOTE_ACCESS));
}

TEST_F(EndpointWindows, AreUnboundWhenTheirConnectionEndsAndCanServeAnother) {
  bind();
  ASSERT_OK(client.disconnect());
  ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, server.connections);
  EXPECT_EQ(bound_length(), 0U);
  reconnect();
  EXPECT_TRUE(can_write(bind(), client));
  ASSERT_OK(server.ep.free());
  EXPECT_OK(page.lmr.free());
}

TEST_F(EndpointWindows, ThePeerCanInvalidateOneWithASend) {
  const DAT_RMR_TRIPLET window = bind();
  EXPECT_EQ(send_invalidating(DAT_FALSE, window.rmr_context).operation, DAT_DTO_RECEIVE);
  require_completion(client.requests);
  ASSERT_TRUE(can_write(window, client));

  const DAT_DTO_COMPLETION_EVENT_DATA received = send_invalidating(DAT_TRUE, window.rmr_context);
  EXPECT_EQ(received.status, DAT_DTO_SUCCESS);
  EXPECT_EQ(received.transfered_length, 100U);
  EXPECT_TRUE(far.holds(1, 0, 100));
  EXPECT_EQ(require_completion(client.requests).operation, DAT_DTO_SEND);
  EXPECT_TRUE(is_shut(window));
}

TEST_F(EndpointWindows, TheReceiverLearnsWhichWasInvalidated) {
  if (is_soft_roce(server_ia)) GTEST_SKIP() << "Soft-RoCE does not set IBV_WC_WITH_INV";
  const DAT_RMR_TRIPLET window = bind();
  const DAT_DTO_COMPLETION_EVENT_DATA received = send_invalidating(DAT_TRUE, window.rmr_context);
  EXPECT_EQ(received.operation, DAT_DTO_RECEIVE_WITH_INVALIDATE);
  EXPECT_EQ(received.rmr_context, window.rmr_context);
  EXPECT_EQ(bound_length(), 0U);
  EXPECT_OK(page.lmr.free());
}

TEST_F(EndpointWindows, AnInvalidatedOneCanBeBoundAgain) {
  send_invalidating(DAT_TRUE, bind().rmr_context);
  require_completion(client.requests);
  EXPECT_TRUE(can_write(bind(), client));
}

TEST_F(EndpointWindows, InvalidatingAContextThatDoesNotExistBreaksTheConnection) {
  EXPECT_NE(send_invalidating(DAT_TRUE, bind().rmr_context ^ 0x7f000000).status, DAT_DTO_SUCCESS);
  EXPECT_TRUE(connection_ends(server));
  EXPECT_TRUE(connection_ends(client));
}

}  // namespace
}  // namespace dapple::test
