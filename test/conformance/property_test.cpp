// Random posts in both directions against a model of memory and completions.
// A failure names its seed; --gtest_random_seed with --gtest_shuffle tries others.
#include <algorithm>
#include <cstring>
#include <deque>
#include <random>
#include <vector>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

constexpr size_t kWindow = 32 << 10;  // The start of each side's memory, which the peer reads and writes.
constexpr size_t kLongest = 20000;
constexpr size_t kPostsPerRound = 24;
constexpr size_t kMostSegments = 4;
constexpr size_t kMostGap = 16;
constexpr size_t kMemory = kWindow + 2 * kPostsPerRound * (kLongest + 100 + kMostSegments * kMostGap);

using Segments = std::vector<DAT_LMR_TRIPLET>;
using Bytes = std::vector<uint8_t>;

struct Completion {
  uint64_t cookie;
  int operation;
  size_t length;
  bool suppressed = false;
  uint32_t immediate = 0;
};

// One end of the connection, with what its memory should come to hold and the completions that it should get.
struct Side {
  Side(const Adapter& ia, const Endpoint& own) : endpoint(own), memory(ia, kMemory), model(kMemory) {}

  size_t offset_of(const DAT_LMR_TRIPLET& segment) const {
    return segment.virtual_address - memory.local().virtual_address;
  }

  void scatter(const Segments& segments, std::span<const uint8_t> bytes) {
    for (const DAT_LMR_TRIPLET& segment : segments) {
      const size_t size = std::min<size_t>(segment.segment_length, bytes.size());
      std::copy_n(bytes.data(), size, &model[offset_of(segment)]);
      bytes = bytes.subspan(size);
    }
  }

  const Endpoint& endpoint;
  Buffer memory;
  Bytes model;
  size_t used = kWindow;
  bool reads_in_flight = false;
  std::deque<Completion> requests;
  std::deque<Completion> receives;
  std::deque<std::pair<uint64_t, Segments>> unposted_receives;
};

class RandomPosts : public Connected, public testing::WithParamInterface<unsigned> {
 protected:
  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t chances) { return below(chances) == 0; }

  size_t random_length() {
    constexpr size_t kCeilings[] = {2, 70, 70, 300, 1100, 1100, 5000, kLongest};
    return below(kCeilings[below(std::size(kCeilings))]);
  }

  // Unused memory in up to four pieces, some perhaps empty, with gaps between them.
  Segments carve(Side& side, size_t length, bool for_read = false) {
    const DAT_COUNT limit =
        for_read ? client_ia.limits.max_iov_segments_per_rdma_read : client_ia.limits.max_iov_segments_per_dto;
    Segments segments(length == 0 ? below(2) : 1 + below(std::min(kMostSegments, static_cast<size_t>(limit))));
    for (DAT_LMR_TRIPLET& segment : segments) {
      const size_t size = &segment == &segments.back() ? length : below(length + 1);
      side.used += below(kMostGap);
      segment = side.memory.local(side.used, size);
      side.used += size;
      length -= size;
    }
    std::shuffle(segments.begin(), segments.end(), random_);
    return segments;
  }

  // Makes up data and puts it in place, in memory and model alike.
  Segments source(Side& side, Bytes& data) {
    fill_pattern(data, random_());
    Segments segments = carve(side, data.size());
    side.scatter(segments, data);
    for (const DAT_LMR_TRIPLET& segment : segments) {
      std::copy_n(&side.model[side.offset_of(segment)], segment.segment_length,
                  side.memory.data() + side.offset_of(segment));
    }
    return segments;
  }

  static void post_receives(Side& side) {
    for (auto& [cookie, segments] : std::exchange(side.unposted_receives, {})) {
      REQUIRE_OK(dat_ep_post_recv(side.endpoint, static_cast<DAT_COUNT>(segments.size()), segments.data(),
                                  as_cookie(cookie), kNoFlags));
    }
  }

  // Now and then the receive is posted only after its message. Soft-RoCE deadlocks if that makes it resend a fenced
  // request.
  void provide_receive(Side& side, const Segments& segments, Completion expected) {
    side.receives.push_back(expected);
    side.unposted_receives.emplace_back(expected.cookie, segments);
    if (!one_in(20) || is_soft_roce(client_ia) || !resends_) post_receives(side);
  }

  void post_random(Side& side, Side& peer, bool may_suppress) {
    enum Kind { kSend, kSendAgain, kWrite, kWriteWithImmediate, kRead, kAtomic, kKinds };
    auto kind = static_cast<Kind>(below(kKinds));
    if (kind == kWriteWithImmediate && !has_immediate_data_) kind = kWrite;
    if (kind == kAtomic && !has_atomics_) kind = kRead;
    // Software iWARP answers no read while a request of its own waits for one, so two readers can wait for ever.
    if (kind == kRead && &side == &sides[seed % 2] && is_soft_iwarp(client_ia)) kind = kWrite;
    Bytes data(kind == kAtomic ? 8 : random_length());
    const size_t target = kind == kAtomic ? 8 * below(4) : below(kWindow - data.size());
    const std::span<uint8_t> modelled(&peer.model[target], data.size());
    const DAT_RMR_TRIPLET remote = peer.memory.remote(target, data.size());
    Completion expected{
        .cookie = ++cookies_, .operation = 0, .length = data.size(), .suppressed = may_suppress && one_in(3)};
    const DAT_DTO_COOKIE cookie = as_cookie(expected.cookie);

    // Without a fence, an earlier read might see what this request changes.
    const bool fenced = (side.reads_in_flight && kind != kRead && kind > kSendAgain) || one_in(10);
    side.reads_in_flight = (side.reads_in_flight && !fenced) || kind >= kRead;
    const auto flags =
        static_cast<DAT_COMPLETION_FLAGS>((expected.suppressed ? DAT_COMPLETION_SUPPRESS_FLAG : kNoFlags) |
                                          (fenced ? DAT_COMPLETION_BARRIER_FENCE_FLAG : kNoFlags) |
                                          (kind == kSend && one_in(2) ? DAT_COMPLETION_SOLICITED_WAIT_FLAG : kNoFlags));

    Segments local = kind < kRead    ? source(side, data)
                     : kind == kRead ? carve(side, data.size(), true)
                                     : aligned_word(side);
    const auto count = static_cast<DAT_COUNT>(local.size());
    if (kind >= kRead) side.scatter(local, modelled);
    if (kind == kWrite || kind == kWriteWithImmediate) std::copy(data.begin(), data.end(), modelled.begin());

    if (kind <= kSendAgain) {
      const Segments into = carve(peer, data.size() + below(100));
      peer.scatter(into, data);
      provide_receive(peer, into, {++cookies_, DAT_DTO_RECEIVE, data.size()});
      expected.operation = DAT_DTO_SEND;
      REQUIRE_OK(dat_ep_post_send(side.endpoint, count, local.data(), cookie, flags));
    } else if (kind == kWrite) {
      expected.operation = DAT_DTO_RDMA_WRITE;
      REQUIRE_OK(dat_ep_post_rdma_write(side.endpoint, count, local.data(), cookie, &remote, flags));
    } else if (kind == kWriteWithImmediate) {
      const auto immediate = static_cast<uint32_t>(random_());
      provide_receive(peer, carve(peer, below(100)),
                      {++cookies_, DAT_IB_DTO_RECV_IMMED, data.size(), false, immediate});
      expected.operation = DAT_IB_DTO_RDMA_WRITE_IMMED;
      REQUIRE_OK(dat_ib_post_rdma_write_immed(side.endpoint, count, local.data(), cookie, &remote, immediate, flags));
    } else if (kind == kRead) {
      expected.operation = DAT_DTO_RDMA_READ;
      REQUIRE_OK(dat_ep_post_rdma_read(side.endpoint, count, local.data(), cookie, &remote, flags));
    } else {
      expected.operation = post_atomic(side, modelled, local[0], remote, cookie, flags);
    }
    side.requests.push_back(expected);
  }

  static Segments aligned_word(Side& side) {
    side.used = (side.used + 15) / 8 * 8;
    return {side.memory.local(side.used - 8, 8)};
  }

  DAT_IB_DTOS post_atomic(const Side& side, std::span<uint8_t> modelled, DAT_LMR_TRIPLET result, DAT_RMR_TRIPLET remote,
                          DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags) {
    uint64_t word = 0;
    std::memcpy(&word, modelled.data(), sizeof word);
    const uint64_t operand = random_();
    const uint64_t guess = word + below(2);
    const bool adds = one_in(2);
    REQUIRE_OK(adds ? dat_ib_post_fetch_and_add(side.endpoint, operand, &result, cookie, &remote, flags)
                    : dat_ib_post_cmp_and_swap(side.endpoint, guess, operand, &result, cookie, &remote, flags));
    word = adds ? word + operand : guess == word ? operand : word;
    std::memcpy(modelled.data(), &word, sizeof word);
    return adds ? DAT_IB_DTO_FETCH_ADD : DAT_IB_DTO_CMP_SWAP;
  }

  // Each side's last request has an event, which vouches for the suppressed ones before it.
  void post_round() {
    for (size_t posts = below(kPostsPerRound); posts > 0; --posts) {
      const size_t side = below(2);
      post_random(sides[side], sides[1 - side], true);
    }
    for (size_t side = 0; side < 2; ++side) post_random(sides[side], sides[1 - side], false);
    for (Side& side : sides) post_receives(side);
  }

  // Successes come first, in order. If the connection `was_cut`, failures may follow, and no success after them.
  void expect_completions(DAT_EVD_HANDLE evd, std::deque<Completion>& pending, bool was_cut) {
    for (bool failed = false; !pending.empty(); pending.pop_front()) {
      const DAT_EVENT event = one_in(2) ? next_event(evd) : poll_event(evd);
      const DAT_DTO_COMPLETION_EVENT_DATA got = dto_of(event);
      SCOPED_TRACE(describe(event));
      while (!failed && pending.front().suppressed && pending.front().cookie != got.user_cookie.as_64)
        pending.pop_front();
      const Completion& expected = pending.front();
      ASSERT_EQ(got.user_cookie.as_64, expected.cookie);
      if (got.status != DAT_DTO_SUCCESS) {
        ASSERT_TRUE(was_cut);
        failed = true;
        continue;
      }
      ASSERT_FALSE(failed || expected.suppressed);
      ASSERT_EQ(static_cast<int>(got.operation), expected.operation);
      ASSERT_EQ(got.transfered_length, expected.length);
      ASSERT_TRUE(expected.operation != DAT_IB_DTO_RECV_IMMED ||
                  extension_of(event).val.immed.data == expected.immediate);
    }
  }

  void expect_all_completions(bool was_cut) {
    for (Side& side : sides) {
      ASSERT_NO_FATAL_FAILURE(expect_completions(side.endpoint.requests, side.requests, was_cut));
      ASSERT_NO_FATAL_FAILURE(expect_completions(side.endpoint.receives, side.receives, was_cut));
    }
    for (const Side& side : sides) {
      ASSERT_TRUE(stays_empty(side.endpoint.requests, {}));
      ASSERT_TRUE(stays_empty(side.endpoint.receives, {}));
    }
  }

  const unsigned seed =
      GetParam() +
      (GTEST_FLAG_GET(shuffle) ? 100 * static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed()) : 0);
  Side sides[2] = {{client_ia, client}, {server_ia, server}};

 private:
  std::mt19937_64 random_{seed};
  uint64_t cookies_ = 0;
  const bool resends_ = has(client_ia, Feature::kResends);
  const bool has_immediate_data_ = has(client_ia, Feature::kImmediateData);
  const bool has_atomics_ = has(client_ia, Feature::kAtomics);
};

TEST_P(RandomPosts, MatchTheModelAndCompleteOnceEvenWhenCutShort) {
  const int rounds = is_software(client_ia) ? 6 : 100;
  for (int round = 0; round < rounds; ++round) {
    SCOPED_TRACE("seed " + std::to_string(seed) + ", round " + std::to_string(round));
    post_round();
    ASSERT_NO_FATAL_FAILURE(expect_all_completions(false));
    for (Side& side : sides) {
      const size_t compared = std::min(kMemory, side.used + kPage);
      ASSERT_EQ(std::memcmp(side.memory.data(), side.model.data(), compared), 0)
          << "at offset "
          << std::mismatch(side.model.begin(), side.model.end(), side.memory.data()).first - side.model.begin();
      side.used = kWindow;
    }
  }
  SCOPED_TRACE("seed " + std::to_string(seed) + ", cut short");
  post_round();
  ASSERT_OK(sides[below(2)].endpoint.disconnect());
  expect_all_completions(true);
}

INSTANTIATE_TEST_SUITE_P(, RandomPosts, testing::Range(0U, 4U));

}  // namespace
}  // namespace dapple::test
