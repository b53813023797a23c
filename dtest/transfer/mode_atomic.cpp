// Atomic operations on a word at the server. The client checks each old value, and the server the last one.
// With --immediate, RDMA writes with immediate data come first.
#include <dat2/dat_ib_extensions.h>

#include <cinttypes>

#include "dtest/transfer/connecting.hpp"
#include "dtest/transfer/modes.hpp"

namespace dapple::tools {
namespace {

constexpr Seconds kUsualTime = 0.5;
constexpr std::uint32_t kUsualBytes = 256;

// Changes every byte, and carries between them.
constexpr std::uint64_t kStep = 0x0123456789abcdef;

void expect_value(const Buffer& word, std::uint64_t wanted, const char* what) {
  const std::uint64_t got = __atomic_load_n(reinterpret_cast<std::uint64_t*>(word.bytes().data()), __ATOMIC_ACQUIRE);
  if (got != wanted) throw Failure(format("wrong data in %s: 0x%" PRIx64 ", not 0x%" PRIx64, what, got, wanted));
}

// A ping-pong, in which the immediate data counts the rounds.
void write_with_immediates(Session& session) {
  constexpr char kWhat[] = "an RDMA write with immediate data";
  const std::uint32_t size = session.plan.bytes.value_or(kUsualBytes);
  session.require(session.adapter.offers(DAT_IB_ATTR_IMMED_DATA), "immediate data");
  session.require_size(size);
  const Messages messages(session.adapter, size);
  const Buffer sink(session.adapter, size);
  Link link = session.make_link(4, 1);
  const DAT_RMR_TRIPLET remote = session.swap_buffers(sink);
  link.post_receive({});
  establish(session, link.endpoint());

  std::uint32_t round = 0;
  const auto burst = [&](std::uint64_t count, Measurement& result) {
    for (; count > 0; --count, ++round) {
      const Segment message = messages.get(round, size);
      const Seconds start = now();
      if (session.is_client()) link.write_with_immediate(message, remote, round);
      link.await_immediate(round, kWhat);
      result.add_sample((now() - start) / 2);
      expect_same(sink.bytes(), message.bytes, kWhat);
      link.post_receive({});
      if (!session.is_client()) link.write_with_immediate(message, remote, round);
      link.drain();
    }
  };
  session.report.add(session.measure({"immediate ping-pong", size}, kUsualTime, burst));
  session.peer.meet("written");
  disconnect(session, link.endpoint());
}

}  // namespace

void run_atomic(Session& session) {
  const Adapter& adapter = session.adapter;
  const bool has_atomics = adapter.offers(DAT_IB_ATTR_FETCH_AND_ADD) && adapter.offers(DAT_IB_ATTR_CMP_AND_SWAP);
  if (session.plan.immediate) {
    write_with_immediates(session);
    if (!has_atomics) return session.report.line("The adapter has no atomic operations, so none ran");
  }
  session.require(has_atomics, "atomic operations");
  const Buffer word(adapter, sizeof(std::uint64_t),
                    static_cast<DAT_MEM_PRIV_FLAGS>(DAT_MEM_PRIV_ALL_FLAG | int{DAT_IB_MEM_PRIV_REMOTE_ATOMIC}));
  const Segment old_value = word.first(sizeof(std::uint64_t));
  Link link = session.make_link(4, 1);
  const DAT_RMR_TRIPLET remote = session.swap_buffers(word);
  establish(session, link.endpoint());

  std::uint64_t value = 0;
  // `post` starts one operation, and returns what that adds to the word.
  const auto measure = [&](const char* test, auto post) {
    const auto burst = [&](std::uint64_t count, Measurement& result) {
      for (std::uint64_t i = 0; session.is_client() && i < count; ++i) {
        const Seconds start = now();
        const std::uint64_t added = post(i);
        link.drain();
        result.add_sample(now() - start);
        expect_value(word, value, "the old value of an atomic operation");
        value += added;
      }
    };
    session.report.add(session.measure({test, sizeof value}, kUsualTime, burst));
  };
  measure("fetch-and-add", [&](std::uint64_t /*index*/) {
    link.fetch_and_add(old_value, remote, kStep);
    return kStep;
  });
  measure("compare-and-swap", [&](std::uint64_t index) {
    const bool matches = index % 2 == 0;
    link.compare_and_swap(old_value, remote, matches ? value : ~value, value + kStep);
    return matches ? kStep : 0;
  });

  if (session.is_client()) {
    session.peer.say("value", std::to_string(value));
  } else {
    expect_value(word, session.peer.hear_number("value"), "the word after all atomic operations");
  }
  session.peer.meet("finished");
  disconnect(session, link.endpoint());
}

}  // namespace dapple::tools
