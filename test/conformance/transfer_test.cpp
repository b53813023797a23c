// Sends, receives and RDMA on a sound connection: data, completions, order and flags.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

using Transfers = Connected;
using CompletionFlags = Connected;

// Either side of the usual boundaries: inline data, cache lines, packets and pages.
constexpr size_t kSizes[] = {1, 7, 8, 63, 64, 65, 255, 1023, 1024, 1025, 4096, 8193, 16384, 70001};
constexpr size_t kRoom = 70100;
constexpr size_t kOffset = 3;

#if DAT_VERSION_MAJOR == 1
// A completion of DAT 1.2 does not name its operation, so these only choose the EVD.
enum DAT_DTOS { DAT_DTO_SEND, DAT_DTO_RDMA_WRITE, DAT_DTO_RDMA_READ, DAT_DTO_RECEIVE };
#endif

void expect_completion(const Endpoint& endpoint, DAT_DTOS operation, uint64_t cookie, size_t length) {
  DAT_EVD_HANDLE evd = operation == DAT_DTO_RECEIVE ? endpoint.receives : endpoint.requests;
  const DAT_EVENT event = require_event(evd, DAT_DTO_COMPLETION_EVENT);
  SCOPED_TRACE(describe(event));
  EXPECT_EQ(event.evd_handle, evd);
  EXPECT_EQ(dto_of(event).ep_handle, endpoint.ep.get());
  EXPECT_EQ(dto_of(event).status, DAT_DTO_SUCCESS);
#if DAT_VERSION_MAJOR > 1
  EXPECT_EQ(dto_of(event).operation, operation);
#endif
  EXPECT_EQ(dto_of(event).user_cookie.as_64, cookie);
  EXPECT_EQ(dto_of(event).transfered_length, length);
}

// The pattern is in its place and nowhere else. Leaves the buffer clear for the next transfer.
void expect_exactly(const Buffer& buffer, size_t size) {
  EXPECT_TRUE(buffer.untouched(0, kOffset) && buffer.holds(size, kOffset, size) && buffer.untouched(kOffset + size, 64))
      << size << " bytes";
  std::memset(buffer.data(), 0, kOffset + size);
}

template <typename Word>
Word last_word(const Buffer& buffer, size_t size) {
  return std::atomic_ref(*reinterpret_cast<Word*>(buffer.data() + size - sizeof(Word))).load(std::memory_order_acquire);
}

EndpointOptions with_flags(unsigned receive_flags, unsigned request_flags) {
  EndpointOptions options;
  options.attributes.recv_completion_flags = static_cast<DAT_COMPLETION_FLAGS>(receive_flags);
  options.attributes.request_completion_flags = static_cast<DAT_COMPLETION_FLAGS>(request_flags);
  return options;
}

TEST_F(Transfers, SendsOfEverySize) {
  const Buffer from(client_ia, kRoom);
  const Buffer into(server_ia, kRoom);
  for (const size_t size : kSizes) {
    from.fill(size, 1, size);
    ASSERT_OK(server.receive(into.local(kOffset), ~size));
    ASSERT_OK(client.send(from.local(1, size), size << 40));
    expect_completion(client, DAT_DTO_SEND, size << 40, size);
    expect_completion(server, DAT_DTO_RECEIVE, ~size, size);
    expect_exactly(into, size);
  }
}

TEST_F(Transfers, WritesOfEverySize) {
  const Buffer from(client_ia, kRoom);
  const Buffer into(server_ia, kRoom);
  for (const size_t size : kSizes) {
    from.fill(size, 1, size);
    ASSERT_OK(client.write(from.local(1, size), into.remote(kOffset), size));
    expect_completion(client, DAT_DTO_RDMA_WRITE, size, size);
    expect_exactly(into, size);
  }
  EXPECT_TRUE(stays_empty(server.receives, {}));
}

TEST_F(Transfers, ReadsOfEverySize) {
  const Buffer into(server_ia, kRoom);
  const Buffer from(client_ia, kRoom);
  for (const size_t size : kSizes) {
    from.fill(size, 1, size);
    ASSERT_OK(server.read(into.local(kOffset, size), from.remote(1), size));
    expect_completion(server, DAT_DTO_RDMA_READ, size, size);
    expect_exactly(into, size);
  }
}

TEST_F(Transfers, SegmentsAreGatheredAndScatteredInOrder) {
  needs(client_ia, Feature::kFourSegments);
  const Buffer other(server_ia, kPage);
  const auto bytes_of = [](std::span<const DAT_LMR_TRIPLET> segments, size_t total) {
    std::string bytes;
    for (const DAT_LMR_TRIPLET& part : segments) {
      bytes.append(reinterpret_cast<const char*>(part.virtual_address), part.segment_length);
    }
    return bytes.substr(0, total);
  };
  std::array from{near.local(3000, 500), near.local(0, 1), near.local(100, 1500)};
  std::array into{far.local(2000, 7), other.local(10, 1200), far.local(0, 1000), other.local(2000, 100)};
  ASSERT_OK(dat_ep_post_recv(server, 4, into.data(), as_cookie(1), kNoFlags));
  ASSERT_OK(dat_ep_post_send(client, 3, from.data(), as_cookie(2), kNoFlags));
  expect_completion(client, DAT_DTO_SEND, 2, 2001);
  expect_completion(server, DAT_DTO_RECEIVE, 1, 2001);
  EXPECT_TRUE(bytes_of(into, 2001) == bytes_of(from, 2001));
  EXPECT_TRUE(far.untouched(794, 206) && other.untouched(2000));
}

TEST_F(Transfers, NoSegmentsAndANullListMakeAnEmptyTransfer) {
  const DAT_RMR_TRIPLET remote = far.remote();
  ASSERT_OK(dat_ep_post_recv(server, 0, nullptr, as_cookie(1), kNoFlags));
  ASSERT_OK(dat_ep_post_send(client, 0, nullptr, as_cookie(2), kNoFlags));
  ASSERT_OK(dat_ep_post_rdma_write(client, 0, nullptr, as_cookie(3), &remote, kNoFlags));
  ASSERT_OK(dat_ep_post_rdma_read(client, 0, nullptr, as_cookie(4), &remote, kNoFlags));
  expect_completion(server, DAT_DTO_RECEIVE, 1, 0);
  expect_completion(client, DAT_DTO_SEND, 2, 0);
  expect_completion(client, DAT_DTO_RDMA_WRITE, 3, 0);
  expect_completion(client, DAT_DTO_RDMA_READ, 4, 0);
  EXPECT_TRUE(far.untouched());
}

TEST_F(Transfers, AnEmptySegmentMayHoldJunk) {
  needs(client_ia, Feature::kFourSegments);
  const DAT_LMR_TRIPLET junk = local_triplet(0xdead, 0, 0xbadbad);
  const DAT_RMR_TRIPLET remote = far.remote(1000, 500);
  std::array from{junk, near.local(0, 500), junk};
  std::array into{junk, far.local(0, 500), junk};
  std::array back{junk, near.local(1000, 500), junk};
  ASSERT_OK(dat_ep_post_recv(server, 3, into.data(), as_cookie(1), kNoFlags));
  ASSERT_OK(dat_ep_post_send(client, 3, from.data(), as_cookie(2), kNoFlags));
  ASSERT_OK(dat_ep_post_rdma_write(client, 3, from.data(), as_cookie(3), &remote, kNoFlags));
  const bool reads_scatter = client_ia.limits.max_iov_segments_per_rdma_read >= 3;
  ASSERT_OK(dat_ep_post_rdma_read(client, reads_scatter ? 3 : 1, &back[reads_scatter ? 0 : 1], as_cookie(4), &remote,
                                  kNoFlags));
  expect_completion(server, DAT_DTO_RECEIVE, 1, 500);
  expect_completion(client, DAT_DTO_SEND, 2, 500);
  expect_completion(client, DAT_DTO_RDMA_WRITE, 3, 500);
  expect_completion(client, DAT_DTO_RDMA_READ, 4, 500);
  EXPECT_TRUE(far.holds(1, 0, 500) && far.holds(1, 1000, 500) && near.holds(1, 1000, 500));
}

TEST_F(Transfers, TheSegmentListIsTheConsumersAgainOnReturn) {
  EXPECT_EQ(client_ia.provider.iov_ownership_on_return, DAT_IOV_CONSUMER);
  DAT_LMR_TRIPLET segment{};
  // The send is still outstanding when its list changes, if it can wait for its receive.
  const bool sends_first = has(client_ia, Feature::kResends);
  for (const bool sends : {sends_first, !sends_first}) {
    segment = sends ? near.local() : far.local();
    ASSERT_OK(sends ? dat_ep_post_send(client, 1, &segment, {}, kNoFlags)
                    : dat_ep_post_recv(server, 1, &segment, {}, kNoFlags));
  }
  segment = {};
  expect_completion(server, DAT_DTO_RECEIVE, 0, kPage);
  EXPECT_TRUE(far.holds(1));
}

TEST_F(Transfers, SendsWaitForReceivesThatArePostedLater) {
  needs(client_ia, Feature::kResends);
  for (uint64_t i = 0; i < 3; ++i) ASSERT_OK(client.send(near.local(0, 10 + 1000 * i), i));
  EXPECT_TRUE(stays_empty(server.receives));
  for (uint64_t i = 0; i < 3; ++i) ASSERT_OK(server.receive(far.local(), i));
  for (uint64_t i = 0; i < 3; ++i) {
    expect_completion(server, DAT_DTO_RECEIVE, i, 10 + 1000 * i);
    expect_completion(client, DAT_DTO_SEND, i, 10 + 1000 * i);
  }
  EXPECT_TRUE(far.holds(1, 0, 2010));
}

TEST_F(Transfers, AReceiveLandsWhileItsOwnerMakesNoCall) {
  for (const size_t size : {size_t{8}, size_t{3000}, kUnbufferedSize}) {
    const Buffer from(client_ia, size);
    const Buffer into(server_ia, size);
    from.fill(size);
    ASSERT_OK(server.receive(into.local()));
    ASSERT_OK(client.send(from.local()));
    ASSERT_TRUE(eventually([&] { return last_word<uint8_t>(into, size) != 0; })) << size << " bytes";
    require_completion(server.receives);
    require_completion(client.requests);
    EXPECT_TRUE(into.holds(size)) << size << " bytes";
  }
}

TEST_F(Transfers, TheLastWordOfAWriteLandsLastAndWhole) {
  if (is_soft_iwarp(client_ia)) GTEST_SKIP() << "software iWARP copies what TCP delivers, which can end within a word";
  constexpr size_t kSize = 16 << 10;
  constexpr uint64_t kRounds = 40;
  constexpr size_t kLargestPacket = 4096;
  // Soft-RoCE may copy a packet backwards, so there only the earlier packets are sure to have landed.
  const size_t ordered = is_soft_roce(server_ia) ? kSize - kLargestPacket : kSize;
  const Buffer from(client_ia, kSize);
  const Buffer into(server_ia, kSize);
  const auto word_of = [](uint64_t round) { return round * 0x0101010101010101; };
  std::atomic<uint64_t> seen = 0;
  in_parallel(2, [&](int side) {
    for (uint64_t round = 1; round <= kRounds; ++round) {
      if (side == 0) {
        std::memset(from.data(), static_cast<int>(round), kSize);
        REQUIRE_OK(client.write(from.local(), into.remote()));
        require_completion(client.requests);
        if (!eventually([&] { return seen == round; })) fail("the write was not seen");
        continue;
      }
      const Clock::time_point deadline = Clock::now() + kPatience;
      uint64_t word = 0;
      while ((word = last_word<uint64_t>(into, kSize)) == word_of(round - 1) && Clock::now() < deadline) {
      }
      const size_t landed = static_cast<size_t>(std::count(into.data(), into.data() + ordered, round));
      EXPECT_EQ(word, word_of(round));
      EXPECT_EQ(landed, ordered);
      seen = round;
    }
  });
}

TEST_F(Transfers, ASendNeverOvertakesAWrite) {
  const Buffer from(client_ia, kRoom);
  const Buffer into(server_ia, kRoom);
  for (const size_t size : kSizes) {
    from.fill(size, 0, size);
    ASSERT_OK(server.receive(far.local()));
    ASSERT_OK(client.write(from.local(0, size), into.remote(kOffset), 0, DAT_COMPLETION_SUPPRESS_FLAG));
    ASSERT_OK(client.send(near.local(0, 1)));
    require_completion(server.receives);
    expect_exactly(into, size);
    require_completion(client.requests);
  }
}

TEST_F(Transfers, MoreReadsThanMayBeInFlightAreQueued) {
  constexpr uint64_t kReads = 32;
  for (uint64_t i = 0; i < kReads; ++i) ASSERT_OK(server.read(far.local(128 * i, 128), near.remote(128 * i, 128), i));
  for (uint64_t i = 0; i < kReads; ++i) ASSERT_TRUE(completes(server.requests, i));
  EXPECT_TRUE(far.holds(1));
}

TEST_F(Transfers, AShortRemoteTripletDoesNotBoundAWrite) {
  ASSERT_OK(client.write(near.local(0, 128), far.remote(0, 100)));
  expect_completion(client, DAT_DTO_RDMA_WRITE, 0, 128);
  EXPECT_TRUE(far.holds(1, 0, 128) && far.untouched(128));
}

TEST_F(Transfers, AShortRemoteTripletDoesNotBoundARead) {
  ASSERT_OK(server.read(far.local(0, 200), near.remote(0, 100)));
  expect_completion(server, DAT_DTO_RDMA_READ, 0, 200);
  EXPECT_TRUE(far.holds(1, 0, 200) && far.untouched(200));
}

TEST_F(Transfers, BothEndsCanReadAndThenWriteAtOnceAndEachCompletesInOrder) {
  constexpr size_t kSize = 64 << 10;
  const Buffer at_client(client_ia, 2 * kSize);
  const Buffer at_server(server_ia, 2 * kSize);
  for (int round = 0; round < 10; ++round) {
    ASSERT_OK(client.read(at_client.local(0, kSize), at_server.remote(kSize, kSize), 1));
    ASSERT_OK(server.read(at_server.local(0, kSize), at_client.remote(kSize, kSize), 1));
    ASSERT_OK(client.write(near.local(0, 8), far.remote(8, 8), 2));
    ASSERT_OK(server.write(far.local(0, 8), near.remote(8, 8), 2));
    for (const Endpoint* end : {&client, &server})
      ASSERT_TRUE(completes(end->requests, 1) && completes(end->requests, 2));
  }
}

TEST_F(Transfers, ARemoteLengthOfZeroIsNotGiven) {
  ASSERT_OK(client.write(near.local(0, 100), far.remote(0, 0)));
  ASSERT_OK(client.read(near.local(1000, 100), far.remote(0, 0)));
  expect_completion(client, DAT_DTO_RDMA_WRITE, 0, 100);
  expect_completion(client, DAT_DTO_RDMA_READ, 0, 100);
  EXPECT_TRUE(near.holds(1, 1000, 100));
}

TEST_F(Transfers, TheLocalKeyOfAShortSendOrWriteIsNotChecked) {
  std::array<uint8_t, 64> unregistered{};
  fill_pattern(unregistered, 2);
  const DAT_LMR_TRIPLET from = local_triplet(reinterpret_cast<uintptr_t>(unregistered.data()), 64, 0);
  ASSERT_OK(server.receive(far.local(0, 64)));
  ASSERT_OK(client.write(from, far.remote(64, 64)));
  ASSERT_OK(client.send(from));
  require_completion(server.receives);
  EXPECT_TRUE(far.holds(2, 0, 64) && far.holds(2, 64, 64));
}

TEST_F(Transfers, ABadPostIsRefusedAndLeavesNothingBehind) {
  needs(client_ia, Feature::kFourSegments);
  constexpr unsigned kUnknownFlag = 0x100;
  const DAT_RMR_TRIPLET remote = far.remote();
  std::vector<DAT_LMR_TRIPLET> segments(5, near.local(0, 8));
  for (const DAT_COUNT count : {-1, 5}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_post_recv(client, count, segments.data(), {}, kNoFlags));
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_post_send(client, count, segments.data(), {}, kNoFlags));
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_post_rdma_write(client, count, segments.data(), {}, &remote, kNoFlags));
    EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_post_rdma_read(client, count, segments.data(), {}, &remote, kNoFlags));
  }
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.receive(near.local(), 0, kUnknownFlag));
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.send(near.local(), 0, kUnknownFlag));
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.write(near.local(), remote, 0, kUnknownFlag));
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.read(near.local(), remote, 0, kUnknownFlag));

  // These lengths add up to 8 in 32 bits.
  segments[1].segment_length = segments[2].segment_length = 1U << 31;
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_ep_post_send(client, 3, segments.data(), {}, kNoFlags));
  EXPECT_DAT(DAT_LENGTH_ERROR, dat_ep_post_rdma_write(client, 3, segments.data(), {}, &remote, kNoFlags));
  EXPECT_TRUE(carries_data(client, server));
  EXPECT_TRUE(far.untouched());
}

TEST_F(Transfers, AFullQueueRefusesAPostUntilOneHasCompleted) {
  needs(client_ia, Feature::kResends);
  EndpointOptions shallow;
  shallow.attributes.max_recv_dtos = shallow.attributes.max_request_dtos = 3;
  reconnect(shallow, shallow);
  const Buffer from(client_ia, kUnbufferedSize);
  const Buffer into(server_ia, kUnbufferedSize);
  ASSERT_OK(client.send(from.local(), 0));
  for (uint64_t i = 1; i < 3; ++i) ASSERT_OK(client.write(near.local(), far.remote(), i));
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, client.write(near.local(), far.remote(), 9));
  for (uint64_t i = 0; i < 3; ++i) ASSERT_OK(client.receive(near.local(), i));
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, client.receive(near.local(), 9));

  ASSERT_OK(server.receive(into.local()));
  ASSERT_TRUE(completes(client.requests, 0));
  EXPECT_OK(client.write(near.local(), far.remote(), 3));
  for (uint64_t i = 1; i <= 3; ++i) EXPECT_TRUE(completes(client.requests, i));
  ASSERT_OK(server.send(far.local()));
  ASSERT_TRUE(completes(client.receives, 0));
  EXPECT_OK(client.receive(near.local(), 3));
}

TEST_F(CompletionFlags, SuppressDropsTheEventOfASuccess) {
  ASSERT_OK(server.receive(far.local(0, 100), 1, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.send(near.local(0, 100), 2, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.write(near.local(0, 100), far.remote(100, 100), 3, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.read(near.local(1000, 100), far.remote(100, 100), 4, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.write(near.local(0, 1), far.remote(200, 1), 5));
  EXPECT_TRUE(completes(client.requests, 5));
  EXPECT_TRUE(completes(server.receives, 1));
  EXPECT_TRUE(far.holds(1, 0, 100) && near.holds(1, 1000, 100));
  EXPECT_TRUE(stays_empty(client.requests, {}));
}

TEST_F(CompletionFlags, SuppressKeepsTheEventOfAFailure) {
  needs(client_ia, Feature::kAcknowledgements);
  ASSERT_OK(client.write(near.local(0, 100), far.remote(0, 100), 1, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(client.write(near.local(0, 100), far.remote(kPage, 100), 2, DAT_COMPLETION_SUPPRESS_FLAG));
  EXPECT_TRUE(breaks_with(DAT_DTO_ERR_REMOTE_ACCESS, 2));
  EXPECT_TRUE(stays_empty(client.requests, {}));
}

TEST_F(CompletionFlags, AnyNumberOfRequestsInARowMayBeSuppressed) {
  for (const DAT_COUNT depth : {1, 8}) {
    EndpointOptions shallow;
    shallow.attributes.max_request_dtos = depth;
    reconnect(shallow);
    for (uint64_t i = 0; i <= 100; ++i) {
      const unsigned flags = i < 100 ? DAT_COMPLETION_SUPPRESS_FLAG : kNoFlags;
      DAT_RETURN result = DAT_SUCCESS;
      ASSERT_TRUE(eventually([&] {
        result = client.write(near.local(i, 1), far.remote(i, 1), i, flags);
        return DAT_GET_TYPE(result) != DAT_INSUFFICIENT_RESOURCES;
      })) << "the queue of "
          << depth << " stays full at request " << i;
      ASSERT_OK(result);
    }
    EXPECT_TRUE(completes(client.requests, 100));
    EXPECT_TRUE(far.holds(1, 0, 101));
  }
}

TEST_F(CompletionFlags, UnsignalledNeedsAnEndpointThatIsSetUpForIt) {
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.write(near.local(), far.remote(), 0, DAT_COMPLETION_UNSIGNALLED_FLAG));
  EXPECT_DAT(DAT_INVALID_PARAMETER, client.receive(near.local(), 0, DAT_COMPLETION_UNSIGNALLED_FLAG));
}

TEST_F(CompletionFlags, AnUnsignalledRequestIsQueuedButWakesNobody) {
  reconnect(with_flags(0, DAT_COMPLETION_UNSIGNALLED_FLAG));
  EvdWaiter waiter(client.requests);
  ASSERT_OK(client.write(near.local(), far.remote(), 1, DAT_COMPLETION_UNSIGNALLED_FLAG));
  ASSERT_TRUE(eventually([&] { return last_word<uint8_t>(far, kPage) != 0; }));
  EXPECT_TRUE(waiter.call.stays_blocked());
  ASSERT_OK(client.write(near.local(), far.remote(), 2));
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(dto_of(waiter.event).user_cookie.as_64, 1U);
  EXPECT_TRUE(completes(client.requests, 2));

  ASSERT_OK(client.write(near.local(), far.remote(), 3, DAT_COMPLETION_UNSIGNALLED_FLAG));
  EXPECT_EQ(dto_of(poll_event(client.requests)).user_cookie.as_64, 3U);
}

TEST_F(CompletionFlags, AnUnsignalledReceiveIsQueuedButWakesNobody) {
  reconnect({}, with_flags(DAT_COMPLETION_UNSIGNALLED_FLAG, 0));
  ASSERT_OK(server.receive(far.local(), 1, DAT_COMPLETION_UNSIGNALLED_FLAG));
  ASSERT_OK(server.receive(far.local(), 2));
  EvdWaiter waiter(server.receives);
  ASSERT_OK(client.send(near.local()));
  require_completion(client.requests);
  EXPECT_TRUE(waiter.call.stays_blocked());
  ASSERT_OK(client.send(near.local()));
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(dto_of(waiter.event).user_cookie.as_64, 1U);
  EXPECT_TRUE(completes(server.receives, 2));
}

TEST_F(CompletionFlags, AnUnsignalledRequestThatFailsWakesTheWaiter) {
  needs(client_ia, Feature::kAcknowledgements);
  reconnect(with_flags(0, DAT_COMPLETION_UNSIGNALLED_FLAG));
  EvdWaiter waiter(client.requests);
  ASSERT_OK(client.write(near.local(), far.remote(1, kPage), 1, DAT_COMPLETION_UNSIGNALLED_FLAG));
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(dto_of(waiter.event).status, DAT_DTO_ERR_REMOTE_ACCESS);
}

TEST_F(CompletionFlags, OnlyASolicitedMessageWakesAReceiverThatAskedForThat) {
  needs(client_ia, Feature::kSelectiveWaking);
  reconnect({}, with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0));
  for (uint64_t i = 1; i <= 2; ++i) ASSERT_OK(server.receive(far.local(), i));
  EvdWaiter waiter(server.receives);
  ASSERT_OK(client.send(near.local()));
  require_completion(client.requests);
  EXPECT_TRUE(waiter.call.stays_blocked());
  ASSERT_OK(client.send(near.local(), 0, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(dto_of(waiter.event).user_cookie.as_64, 1U);
  EXPECT_EQ(waiter.more, 1);
  EXPECT_TRUE(completes(server.receives, 2));
}

TEST_F(CompletionFlags, ASolicitedMessageAlwaysWakesItsReceiver) {
  reconnect({}, with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0));
  ASSERT_OK(server.receive(far.local()));
  EvdWaiter waiter(server.receives);
  ASSERT_OK(client.send(near.local(), 0, DAT_COMPLETION_SOLICITED_WAIT_FLAG));
  EXPECT_OK(waiter.call.result());
}

TEST_F(CompletionFlags, AFlushWakesAReceiverThatWaitsForSolicitedMessages) {
  reconnect({}, with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0));
  ASSERT_OK(server.receive(far.local()));
  EvdWaiter waiter(server.receives);
  ASSERT_OK(client.disconnect());
  ASSERT_OK(waiter.call.result());
  EXPECT_EQ(dto_of(waiter.event).status, DAT_DTO_ERR_FLUSHED);
}

TEST_F(CompletionFlags, UnsignalledAndSolicitedStreamsAllowNoThreshold) {
  reconnect(with_flags(0, DAT_COMPLETION_UNSIGNALLED_FLAG), with_flags(DAT_COMPLETION_SOLICITED_WAIT_FLAG, 0));
  DAT_EVENT event;
  DAT_COUNT more = 0;
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_wait(client.requests, 0, 2, &event, &more));
  EXPECT_DAT(DAT_INVALID_STATE, dat_evd_wait(server.receives, 0, 2, &event, &more));
  EXPECT_DAT(DAT_TIMEOUT_EXPIRED, dat_evd_wait(client.receives, 0, 2, &event, &more));
  ASSERT_OK(client.ep.free());
  EXPECT_DAT(DAT_TIMEOUT_EXPIRED, dat_evd_wait(client.requests, 0, 2, &event, &more));
}

TEST_F(CompletionFlags, AFencedSendThatWaitsForItsReceiveDoesNotWaitForLaterReads) {
  needs(client_ia, Feature::kResends);
  if (is_soft_roce(client_ia)) GTEST_SKIP() << "when Soft-RoCE resends a fenced request, it waits for later reads too";
  ASSERT_OK(client.send(near.local(0, 100), 1, DAT_COMPLETION_BARRIER_FENCE_FLAG));
  ASSERT_OK(client.read(near.local(1000, 100), far.remote(1000, 100), 2));
  ASSERT_TRUE(stays_empty(client.requests));
  ASSERT_OK(server.receive(far.local(0, 100)));
  EXPECT_TRUE(completes(client.requests, 1));
  EXPECT_TRUE(completes(client.requests, 2));
}

TEST_F(CompletionFlags, AFencedRequestWaitsForEarlierReads) {
  constexpr size_t kSize = 40000;
  const Buffer relay(client_ia, kSize);
  const Buffer from(server_ia, kSize);
  const Buffer into(server_ia, kSize);
  for (uint64_t round = 0; round < 4; ++round) {
    // Short data is copied when it is posted, unless the fence holds that back.
    const size_t size = round % 2 == 0 ? kSize : 32;
    from.fill(round);
    ASSERT_OK(client.read(relay.local(0, size), from.remote(), 1));
    ASSERT_OK(client.write(relay.local(0, size), into.remote(), 2, DAT_COMPLETION_BARRIER_FENCE_FLAG));
    ASSERT_TRUE(completes(client.requests, 1));
    ASSERT_TRUE(completes(client.requests, 2));
    EXPECT_TRUE(into.holds(round, 0, size)) << size << " bytes";
  }
}

TEST_F(CompletionFlags, EveryAdvertisedFlagIsTaken) {
  constexpr unsigned kNeeded = DAT_COMPLETION_SUPPRESS_FLAG | DAT_COMPLETION_SOLICITED_WAIT_FLAG |
                               DAT_COMPLETION_UNSIGNALLED_FLAG | DAT_COMPLETION_BARRIER_FENCE_FLAG;
  const unsigned advertised = client_ia.provider.completion_flags_supported;
  EXPECT_EQ(advertised & kNeeded, kNeeded);
  reconnect(with_flags(0, DAT_COMPLETION_UNSIGNALLED_FLAG));
  for (unsigned flag = 1; flag <= advertised; flag <<= 1) {
    if ((flag & advertised) == 0) continue;
    ASSERT_OK(server.receive(far.local(), flag));
    ASSERT_OK(client.send(near.local(), flag, flag));
    EXPECT_TRUE(completes(server.receives, flag));
  }
}

}  // namespace
}  // namespace dapple::test
