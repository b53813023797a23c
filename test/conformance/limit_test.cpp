// Each limit that dat_ia_query advertises is used: exactly where it is one object's, and up to kMostObjects where it
// counts objects.
#include <algorithm>
#include <vector>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

constexpr DAT_COUNT kMostObjects = 200;
constexpr DAT_COUNT kMostConnections = 4;

// More than this is neither pinned nor moved through an emulated device.
constexpr size_t kMostBytesOnADevice = 8 << 20;

struct Limits : Connected {
  // There is room for exactly `depth` posts.
  static void expect_holds(DAT_COUNT depth, const std::function<DAT_RETURN(uint64_t)>& post) {
    for (DAT_COUNT i = 0; i < depth; ++i) REQUIRE_OK(post(static_cast<uint64_t>(i)));
    EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, post(0));
  }

  // Every other 8 bytes of the buffer, from `offset` on.
  static std::vector<DAT_LMR_TRIPLET> strided(const Buffer& buffer, DAT_COUNT count, size_t offset = 0) {
    std::vector<DAT_LMR_TRIPLET> segments(static_cast<size_t>(count));
    for (size_t i = 0; i < segments.size(); ++i) segments[i] = buffer.local(offset + 16 * i, 8);
    return segments;
  }

  static std::string gathered(const std::vector<DAT_LMR_TRIPLET>& segments) {
    std::string bytes;
    for (const DAT_LMR_TRIPLET& part : segments)
      bytes.append(reinterpret_cast<char*>(part.virtual_address), part.segment_length);
    return bytes;
  }

  bool is_too_much_to_move(size_t bytes) const {
#ifdef __SANITIZE_THREAD__
    return bytes > kMostBytesOnADevice;
#else
    return bytes > kMostBytesOnADevice && provider_of(client_ia) != Provider::kEmbedded;
#endif
  }

  const DAT_IA_ATTR& limits = client_ia.limits;
};

template <typename Make>
auto make_many(DAT_COUNT advertised, DAT_COUNT existing, Make make) {
  std::vector<decltype(make())> objects;
  for (DAT_COUNT i = existing; i < std::min(advertised, kMostObjects); ++i) objects.push_back(make());
  return objects;
}

TEST_F(Limits, ManyObjectsOfEachTypeExistTogether) {
  needs(client_ia, Feature::kSharedQueues);
  const auto zones = make_many(limits.max_pzs, 1, [&] { return client_ia.make_pz(); });
  const auto evds = make_many(limits.max_evds, 4, [&] { return client_ia.make_evd(DAT_EVD_DTO_FLAG, 1); });
  const auto regions = make_many(limits.max_lmrs, 2, [&] { return Buffer(client_ia, 8); });
  const auto queues = make_many(limits.max_srqs, 0, [&] { return client_ia.make_srq(1); });
  const auto windows = make_many(limits.max_rmrs, 0, [&] {
    Rmr rmr;
    REQUIRE_OK(dat_rmr_create(client_ia.pz, rmr.out()));
    return rmr;
  });
  const auto endpoints = make_many(std::min(limits.max_eps, limits.max_ep_per_srq), 1, [&] {
    return Endpoint(client_ia, {.receives = client.receives,
                                .requests = client.requests,
                                .connections = client.connections,
                                .srq = queues[0]});
  });
  EXPECT_TRUE(carries_data(client, server));
}

struct DeepestQueues : Limits {
  DeepestQueues() {
    EndpointOptions deepest{.queue_length = std::min(limits.max_dto_per_ep, limits.max_evd_qlen)};
    deepest.attributes.max_recv_dtos = deepest.attributes.max_request_dtos = limits.max_dto_per_ep;
    deepest.attributes.max_recv_iov = deepest.attributes.max_request_iov = 1;
    deepest.attributes.max_rdma_read_iov = deepest.attributes.max_rdma_write_iov = 1;
    reconnect(deepest);
  }

  void expect_all_given_back(DAT_EVD_HANDLE evd) const {
    ASSERT_OK(client.disconnect());
    for (uint64_t i = 0; i < static_cast<uint64_t>(limits.max_dto_per_ep); ++i) {
      ASSERT_EQ(next_completion(evd).user_cookie.as_64, i);
    }
  }
};

TEST_F(DeepestQueues, TakeThatManyReceives) {
  EXPECT_TRUE(carries_data(client, server));
  expect_holds(limits.max_dto_per_ep, [&](uint64_t cookie) { return client.receive(near.local(), cookie); });
  expect_all_given_back(client.receives);
}

TEST_F(DeepestQueues, TakeThatManyRequests) {
  needs(client_ia, Feature::kResends);
  if (is_soft_roce(client_ia)) GTEST_SKIP() << "filling it behind a stuck send takes too long on emulated Soft-RoCE";
  const Buffer unwanted(client_ia, kUnbufferedSize);
  expect_holds(limits.max_dto_per_ep, [&](uint64_t cookie) { return client.send(unwanted.local(), cookie); });
  expect_all_given_back(client.requests);
}

TEST_F(Limits, TheDeepestSharedQueueFills) {
  needs(client_ia, Feature::kSharedQueues);
  const Srq srq = server_ia.make_srq(limits.max_recv_per_srq);
  expect_holds(limits.max_recv_per_srq, [&](uint64_t cookie) { return post_shared_receive(srq, far.local(), cookie); });
  reconnect({}, {.srq = srq});
  ASSERT_OK(client.send(near.local()));
  EXPECT_TRUE(completes(server.receives, 0));
}

TEST_F(Limits, TheLongestEvdFills) {
  constexpr auto kStreams = static_cast<DAT_EVD_FLAGS>(DAT_EVD_DTO_FLAG | DAT_EVD_SOFTWARE_FLAG);
  Evd evd;
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_create(client_ia, limits.max_evd_qlen + 1, nullptr, kStreams, evd.out()));
  evd = client_ia.make_evd(kStreams, limits.max_evd_qlen);
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_evd_resize(evd, limits.max_evd_qlen + 1));
  const auto length = static_cast<uintptr_t>(limits.max_evd_qlen);
  if (is_soft_iwarp(client_ia)) GTEST_SKIP() << "filling " << length << " events takes too long on an emulated machine";
  for (uintptr_t i = 0; i < length; ++i) REQUIRE_OK(post_software_event(evd, i));
  EXPECT_DAT(DAT_QUEUE_FULL, post_software_event(evd));
  for (uintptr_t i = 0; i < length; ++i) ASSERT_EQ(value_of(try_dequeue(evd).value()), i);
}

TEST_F(Limits, TheMostSegmentsMove) {
  EndpointOptions widest;
  widest.attributes.max_recv_iov = widest.attributes.max_request_iov = limits.max_iov_segments_per_dto;
  widest.attributes.max_rdma_read_iov = limits.max_iov_segments_per_rdma_read;
  widest.attributes.max_rdma_write_iov = limits.max_iov_segments_per_rdma_write;
  reconnect(widest, widest);
  const DAT_RMR_TRIPLET remote = far.remote(2048);
  auto sent = strided(near, limits.max_iov_segments_per_dto);
  auto received = strided(far, limits.max_iov_segments_per_dto);
  auto written = strided(near, limits.max_iov_segments_per_rdma_write);
  auto read = strided(near, limits.max_iov_segments_per_rdma_read, 2048);
  ASSERT_OK(dat_ep_post_recv(server, limits.max_iov_segments_per_dto, received.data(), {}, kNoFlags));
  ASSERT_OK(dat_ep_post_send(client, limits.max_iov_segments_per_dto, sent.data(), {}, kNoFlags));
  ASSERT_OK(
      dat_ep_post_rdma_write(client, limits.max_iov_segments_per_rdma_write, written.data(), {}, &remote, kNoFlags));
  ASSERT_OK(dat_ep_post_rdma_read(client, limits.max_iov_segments_per_rdma_read, read.data(), {}, &remote, kNoFlags));
  for (int i = 0; i < 3; ++i) require_completion(client.requests);
  require_completion(server.receives);
  EXPECT_EQ(gathered(received), gathered(sent));
  EXPECT_EQ(gathered({far.local(2048, 8 * written.size())}), gathered(written));
  EXPECT_EQ(gathered(read), gathered({far.local(2048, 8 * read.size())}));
}

TEST_F(Limits, TheMostReadsFlyOnSeveralConnectionsAtOnce) {
  const DAT_COUNT reads = std::min(limits.max_rdma_read_per_ep_out, limits.max_rdma_read_per_ep_in);
  const DAT_COUNT connections =
      std::min({limits.max_rdma_read_in / reads, limits.max_rdma_read_out / reads, kMostConnections});
  EndpointOptions greedy{.queue_length = reads};
  greedy.attributes.max_request_dtos = reads;
  greedy.attributes.max_rdma_read_in = limits.max_rdma_read_per_ep_in;
  greedy.attributes.max_rdma_read_out = limits.max_rdma_read_per_ep_out;
  std::vector<Endpoint> readers;
  std::vector<Endpoint> targets;
  ASSERT_GT(connections, 0);
  for (DAT_COUNT i = 0; i < connections; ++i)
    establish(targets.emplace_back(client_ia, greedy), listener, readers.emplace_back(server_ia, greedy));
  for (const Endpoint& reader : readers) {
    for (size_t i = 0; i < static_cast<size_t>(reads); ++i) ASSERT_OK(reader.read(far.local(i, 1), near.remote(i, 1)));
  }
  for (const Endpoint& reader : readers) {
    for (DAT_COUNT i = 0; i < reads; ++i) require_completion(reader.requests);
  }
  EXPECT_TRUE(far.holds(1, 0, static_cast<size_t>(reads)));
}

TEST_F(Limits, AddressesUpToTheHighestCanBeRegisteredAndReached) {
  // Nothing that a process can register lies above its stack.
  uint64_t on_the_stack = 0;
  const auto address = reinterpret_cast<uintptr_t>(&on_the_stack);
  EXPECT_GE(limits.max_lmr_virtual_address, address);
  EXPECT_GE(limits.max_rmr_target_address, address);
  Lmr lmr;
  DAT_LMR_CONTEXT local_key = 0;
  DAT_RMR_TRIPLET target{address, 8, 0};
  ASSERT_OK(dat_lmr_create(server_ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = &on_the_stack}, 8, server_ia.pz,
                           DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, lmr.out(), &local_key, &target.rmr_context, nullptr,
                           nullptr));
  ASSERT_OK(client.write(near.local(0, 8), target));
  require_completion(client.requests);
  EXPECT_TRUE(holds_pattern({reinterpret_cast<uint8_t*>(&on_the_stack), 8}, 1));
}

TEST_F(Limits, AMegabyteMovesAndAByteOverTheLargestSizeIsRefused) {
  needs(client_ia, Feature::kFourSegments);
  constexpr size_t kSize = (1 << 20) + 1;
  const Buffer from(client_ia, kSize);
  const Buffer into(server_ia, kSize);
  from.fill(2);
  ASSERT_OK(server.receive(into.local()));
  ASSERT_OK(client.send(from.local()));
  require_completion(server.receives);
  EXPECT_TRUE(into.holds(2));

  const DAT_RMR_TRIPLET anywhere = into.remote(0, 0);
  DAT_LMR_TRIPLET too_long[] = {from.local(0, limits.max_message_size), from.local(0, 1)};
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_ep_post_send(client, 2, too_long, {}, kNoFlags));
  too_long[0].segment_length = limits.max_rdma_size;
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_ep_post_rdma_write(client, 2, too_long, {}, &anywhere, kNoFlags));
  EXPECT_DAT(limits.max_iov_segments_per_rdma_read > 1 ? DAT_LENGTH_ERROR : DAT_INVALID_PARAMETER,
             dat_ep_post_rdma_read(client, 2, too_long, {}, &anywhere, kNoFlags));
}

TEST_F(Limits, TheLargestRegionIsRegistered) {
  if (is_too_much_to_move(limits.max_lmr_block_size)) {
    GTEST_SKIP() << "pinning or tracking " << limits.max_lmr_block_size
                 << " bytes needs more memory than a test may use";
  }
  const Buffer largest(server_ia, limits.max_lmr_block_size);
  ASSERT_OK(client.write(near.local(), largest.remote(largest.size() - kPage)));
  require_completion(client.requests);
  EXPECT_TRUE(largest.holds(1, largest.size() - kPage));
}

// The segments of each side lie on top of each other, and most of the source is never touched, to spare memory.
TEST_F(Limits, TheLargestMessageAndRdmaMove) {
  if (is_too_much_to_move(std::max(limits.max_message_size, limits.max_rdma_size))) {
    GTEST_SKIP() << "moving " << limits.max_message_size << " bytes takes too long here";
  }
  const DAT_COUNT count = std::min(limits.max_iov_segments_per_dto, limits.max_iov_segments_per_rdma_read);
  const size_t size = limits.max_message_size;
  const size_t part = size / static_cast<size_t>(count);
  ASSERT_EQ(limits.max_rdma_size, size);
  EndpointOptions widest;
  widest.attributes.max_recv_iov = widest.attributes.max_request_iov = count;
  reconnect(widest, widest);
  const Buffer from(client_ia, size);
  const Buffer into(server_ia, part + size % part);
  std::vector<DAT_LMR_TRIPLET> segments(static_cast<size_t>(count), into.local(0, part));
  segments.back() = into.local();
  for (const bool sends : {true, false}) {
    const DAT_RMR_TRIPLET remote = from.remote();
    from.fill(sends, size - kPage);
    if (sends) {
      ASSERT_OK(dat_ep_post_recv(server, count, segments.data(), {}, kNoFlags));
      ASSERT_OK(client.send(from.local()));
    } else {
      ASSERT_OK(dat_ep_post_rdma_read(server, count, segments.data(), {}, &remote, kNoFlags));
    }
    EXPECT_EQ(dto_of(event_within(sends ? server.receives : server.requests, 2 * kPatience).value()).transfered_length,
              size);
    EXPECT_TRUE(into.holds(sends, into.size() - kPage));
  }
}

}  // namespace
}  // namespace dapple::test
