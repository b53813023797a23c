// Binds, which name their region by its key, and lengths of 64 bits.
#include <deque>
#include <vector>

#include "test/conformance/scenes.hpp"
#include "test/support/capture.hpp"

namespace dapple::test {
namespace {

struct BindsByKey : Connected {
  BindsByKey() { REQUIRE_OK(dat_rmr_create(server_ia.pz, rmr.out())); }

  DAT_RMR_TRIPLET bind(const Buffer& buffer, size_t offset, size_t length) const {
    DAT_RMR_TRIPLET window{};
    REQUIRE_OK(post_bind(rmr, buffer, buffer.local(offset, length), server, &window));
    require_event(server.requests, DAT_RMR_BIND_COMPLETION_EVENT);
    return window;
  }

  Rmr rmr;
};

TEST_F(BindsByKey, FindTheirRegionAmongMany) {
  std::deque<Buffer> regions;
  for (int i = 0; i < 40; ++i) regions.emplace_back(server_ia, kPage);
  for (const size_t chosen : {0U, 17U, 39U}) {
    const DAT_RMR_TRIPLET window = bind(regions[chosen], 100, 50);
    ASSERT_OK(client.write(near.local(0, 50), window));
    ASSERT_OK(client.read(near.local(kPage - 1), window));
    require_completion(client.requests);
    require_completion(client.requests);
    EXPECT_TRUE(regions[chosen].holds(1, 100, 50) && regions[chosen].untouched(150));
  }
  EXPECT_OK(rmr.free());
}

TEST_F(BindsByKey, ARegionThatCouldNotBeFreedIsStillFound) {
  bind(far, 0, 10);
  EXPECT_DAT(DAT_INVALID_STATE, far.lmr.free());
  bind(far, 10, 10);
  EXPECT_DAT(DAT_INVALID_STATE, far.lmr.free());
  ASSERT_OK(post_bind(rmr, far, local_triplet(0, 0, 0xbad), server));
  ASSERT_EVENT(DAT_RMR_BIND_COMPLETION_EVENT, server.requests);
  EXPECT_OK(far.lmr.free());
}

TEST_F(BindsByKey, TheKeyOfAFreedRegionIsRefused) {
  ASSERT_OK(far.lmr.free());
  EXPECT_EQ(post_bind(rmr, far, far.local(), server), DAT_CLASS_ERROR | DAT_INVALID_PARAMETER | DAT_INVALID_ARG2);
}

// Two adapters may give out the same key.
TEST_F(BindsByKey, AnotherAdaptersRegionsAreNeverTaken) {
  EXPECT_DAT(DAT_INVALID_PARAMETER, post_bind(rmr, near, near.local(), server));
  {
    Adapter other;
    Buffer left_behind(other, kPage);
    ASSERT_OK(other.close());
    EXPECT_DAT(DAT_INVALID_HANDLE, dat_lmr_free(left_behind.lmr.release()));
  }
  bind(far, 0, 10);
  EXPECT_DAT(DAT_INVALID_STATE, far.lmr.free());
}

struct LongLengths : BindsByKey {
  // Cut to 32 bits, this would be a length that works.
  static constexpr DAT_VLEN kLong = (DAT_VLEN{1} << 32) + 8;

  Capture errors;
};

TEST_F(LongLengths, OfSegmentsAreRefusedAndLoseNothing) {
  DAT_LMR_TRIPLET two[] = {near.local(0, 8), near.local(0, kLong)};
  EXPECT_DAT(DAT_LENGTH_ERROR, client.send(two[1]));
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_ep_post_send(client, 2, two, {}, kNoFlags));
  EXPECT_DAT(DAT_LENGTH_ERROR, client.receive(two[1]));
  EXPECT_DAT(DAT_LENGTH_ERROR, client.write(two[1], far.remote()));
  EXPECT_DAT(DAT_LENGTH_ERROR, client.read(two[1], far.remote()));
  EXPECT_DAT(DAT_LENGTH_ERROR, client.write(two[0], far.remote(0, kLong)));
  EXPECT_DAT(DAT_LENGTH_ERROR, client.read(two[0], far.remote(0, kLong)));
  EXPECT_DAT(DAT_LENGTH_ERROR, post_bind(rmr, far, far.local(0, kLong), server));
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_lmr_sync_rdma_read(client_ia, two, 2));
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_lmr_sync_rdma_write(client_ia, two, 2));
  EXPECT_EQ(errors.lines(), std::vector<std::string>(
                                10, "dapple: a segment's length is 4294967304 bytes, and must be less than 4 GiB"));
  EXPECT_TRUE(far.untouched());
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(LongLengths, OfASharedReceiveAreRefused) {
  const Srq srq = needs(client_ia, Feature::kSharedQueues).make_srq(1);
  EXPECT_DAT(DAT_LENGTH_ERROR, post_shared_receive(srq, near.local(0, kLong)));
  EXPECT_OK(post_shared_receive(srq, near.local()));
}

TEST_F(LongLengths, InAnEndpointsAttributesAreRefusedIfTheyCount) {
  const Endpoint idle(client_ia);
  for (const auto& [bit, size] : {std::pair{DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &DAT_EP_ATTR::max_message_size},
                                  {DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE, &DAT_EP_ATTR::max_rdma_size}}) {
    DAT_EP_PARAM param = query_endpoint(idle);
    param.ep_attr.*size = kLong;
    Ep ep;
    EXPECT_DAT(DAT_INVALID_PARAMETER,
               dat_ep_create(client_ia, client_ia.pz, nullptr, nullptr, nullptr, &param.ep_attr, ep.out()));
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_modify(idle, bit, &param));
    EXPECT_OK(dat_ep_modify(idle, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &param));
    EXPECT_EQ(query_endpoint(idle).ep_attr.*size, modest_attributes().*size);
  }
}

using SegmentLists = Connected;

TEST_F(SegmentLists, OfAnyLengthAreSynchronisedWhole) {
  std::vector<DAT_LMR_TRIPLET> segments(1000, near.local());
  EXPECT_OK(dat_lmr_sync_rdma_read(client_ia, segments.data(), segments.size()));
  EXPECT_OK(dat_lmr_sync_rdma_write(client_ia, segments.data(), 0));
  segments.back() = near.local(1, kPage);
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_lmr_sync_rdma_write(client_ia, segments.data(), segments.size()));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_lmr_sync_rdma_write(client_ia, nullptr, 1));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_post_send(client, 1000, segments.data(), {}, kNoFlags));
}

}  // namespace
}  // namespace dapple::test
