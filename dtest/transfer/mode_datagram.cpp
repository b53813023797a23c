// A ping-pong of unreliable datagrams. One that gets no echo counts as lost, and the next is sent.
#include <dat2/dat_ib_extensions.h>

#include <cstring>

#include "dtest/transfer/connecting.hpp"
#include "dtest/transfer/echoes.hpp"
#include "dtest/transfer/modes.hpp"

namespace dapple::tools {
namespace {

constexpr Seconds kUsualTime = 1;
constexpr std::uint32_t kUsualBytes = 256;
constexpr std::size_t kSlots = 16;
constexpr Seconds kEchoTime = 1;
constexpr int kMostLostInARow = 10;

class Datagrams {
 public:
  explicit Datagrams(Session& session)
      : session_(session),
        size_(*session.plan.bytes),
        messages_(session.adapter, size_),
        sink_(session.adapter, kSlots * (kRoutingHeaderSize + size_)),
        queues_(session.make_queues(kSlots)),
        endpoint_(session.adapter, queues_, {.depth = kSlots, .datagram_size = size_}) {
    for (std::size_t i = 0; i < kSlots; ++i) post_slot(i);
    resolved_ = extension_data(establish(session, endpoint_));
    session.peer.meet("ready");
  }

  void ping(std::uint64_t count, Measurement& result) {
    for (int lost_in_a_row = 0; count > 0; ++number_) {
      const Seconds start = now();
      send(messages_.get(number_, size_));
      if (const std::optional<Seconds> arrival = await_echo(lost_in_a_row)) {
        result.add_sample((*arrival - start) / 2);
        lost_in_a_row = 0;
        --count;
      } else {
        ++*result.lost;
        session_.peer.check_waiting("a datagram", start);
        if (++lost_in_a_row == kMostLostInARow)
          throw Failure(format("%d datagrams in a row got no echo", lost_in_a_row));
      }
      queues_.requests.next_completion("sending a datagram");
    }
  }

  // Until the client has more to say.
  void pong() {
    for (Seconds last = now();;) {
      if (const std::optional<std::size_t> slot = next_arrival(0.002)) {
        send(payload(*slot));
        queues_.requests.next_completion("sending a datagram");
        post_slot(*slot);
        last = now();
      } else if (session_.peer.stirs()) {
        return;
      } else {
        session_.peer.check_waiting("a datagram", last);
      }
    }
  }

  void close() {
    session_.peer.meet("finished");
    CallLog& log = session_.adapter.log();
    log.run("dat_ib_ud_ah_free", [&] { return dat_ib_ud_ah_free(endpoint_.handle(), &resolved_.remote_ah); });
    log.run("dat_ib_ud_cm_free", [&] { return dat_ib_ud_cm_free(endpoint_.handle(), resolved_.context); });
  }

 private:
  Segment payload(std::size_t slot) const {
    return sink_.part(slot * (kRoutingHeaderSize + size_) + kRoutingHeaderSize, size_);
  }

  void post_slot(std::size_t slot) const {
    endpoint_.post_receive(sink_.part(slot * (kRoutingHeaderSize + size_), kRoutingHeaderSize + size_), slot);
  }

  void send(const Segment& segment) { endpoint_.post_datagram(segment, resolved_.remote_ah, 0); }

  std::optional<std::size_t> next_arrival(Seconds limit) const {
    DAT_EVENT event;
    if (!queues_.receives.next_within(limit, event)) return std::nullopt;
    expect_success(event, "receiving a datagram");
    expect_length(event, kRoutingHeaderSize + size_, "a datagram with its header");
    return completion(event).user_cookie.as_64 % kSlots;
  }

  // The time at which the echo came. Those of the last `given_up` datagrams may yet come before it.
  std::optional<Seconds> await_echo(int given_up) const {
    while (const std::optional<std::size_t> slot = next_arrival(kEchoTime)) {
      const Seconds arrival = now();
      const Bytes got = payload(*slot).bytes;
      const auto is_echo_of = [&](std::uint64_t number) {
        return std::memcmp(got.data(), messages_.get(number, size_).bytes.data(), size_) == 0;
      };
      bool late = false;
      for (int age = 1; age <= given_up; ++age) late |= is_echo_of(number_ - static_cast<std::uint64_t>(age));
      if (!late) expect_same(got, messages_.get(number_, size_).bytes, "an echoed datagram");
      post_slot(*slot);
      if (!late) return arrival;
    }
    return std::nullopt;
  }

  Session& session_;
  std::uint32_t size_;
  Messages messages_;
  Buffer sink_;
  Queues queues_;
  Endpoint endpoint_;
  DAT_IB_EXTENSION_EVENT_DATA resolved_{};
  std::uint64_t number_ = 0;
};

}  // namespace

void run_datagram(Session& session) {
  const std::uint32_t size = session.plan.bytes.emplace(session.plan.bytes.value_or(kUsualBytes));
  if (session.plan.connections) return run_echoes(session, "datagram ping-pong", {size, true, false});
  session.require_datagrams(size);
  Datagrams test(session);
  Measurement blank("datagram ping-pong", size);
  blank.lost = 0;
  session.report.add(session.measure(blank, kUsualTime, [&](std::uint64_t count, Measurement& result) {
    session.is_client() ? test.ping(count, result) : test.pong();
  }));
  test.close();
}

}  // namespace dapple::tools
