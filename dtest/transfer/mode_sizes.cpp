// Latency and bandwidth by size. Every echo of the ping-pong is compared, and the last message of each stream.
#include <algorithm>
#include <cstring>

#include "dtest/transfer/connecting.hpp"
#include "dtest/transfer/modes.hpp"

namespace dapple::tools {
namespace {

constexpr std::uint32_t kSizes[] = {8, 64, 512, 4 << 10, 64 << 10, 1 << 20, 16 << 20, 256 << 20};
constexpr std::uint32_t kUsualLargest = 1 << 20;
constexpr Seconds kUsualTime = 0.06;

// A stream of sends is acknowledged in groups, so that none arrives before its receive is posted.
constexpr std::uint64_t kGroup = 64;
constexpr std::uint64_t kDepth = 4 * kGroup;

class Sweep {
 public:
  Sweep(Session& session, std::uint32_t largest)
      : session_(session),
        messages_(session.adapter, largest),
        sink_(session.adapter, largest),
        link_(session.make_link(kDepth, kGroup / 2)),
        peer_messages_(session.swap_buffers(messages_.buffer())),
        peer_sink_(session.swap_buffers(sink_)) {
    establish(session, link_.endpoint());
  }

  void measure_size(std::uint32_t size) {
    target_ = sink_.first(size);
    const bool client = session_.is_client();
    const Measurement latency = measure("send ping-pong", client ? &Sweep::ping : &Sweep::pong);
    const Measurement sends = measure("send stream", client ? &Sweep::send_stream : &Sweep::receive_stream);
    const Measurement writes = measure("RDMA write stream", &Sweep::write_stream);
    const Measurement reads = measure("RDMA read stream", &Sweep::read_stream);
    session_.report.add_size(latency, sends, writes, reads);
  }

  void close() {
    link_.drain();
    session_.peer.meet("finished");
    disconnect(session_, link_.endpoint());
  }

 private:
  using Burst = void (Sweep::*)(std::uint64_t count, Measurement&);

  std::uint32_t size() const { return static_cast<std::uint32_t>(target_.bytes.size()); }
  Segment message(std::uint64_t index) const { return messages_.get(first_number_ + index, size()); }

  Measurement measure(const char* test, Burst burst) {
    return session_.measure({test, size()}, kUsualTime, [&](std::uint64_t count, Measurement& result) {
      std::memset(target_.bytes.data(), 0, size());
      (this->*burst)(count, result);
      first_number_ += count;
    });
  }

  void prepare_receives(std::uint64_t count) {
    for (std::uint64_t i = 0; i < std::min(count, kDepth); ++i) link_.post_receive(target_);
    session_.peer.meet("ready");
  }

  void ping(std::uint64_t count, Measurement& result) {
    prepare_receives(count);
    for (std::uint64_t i = 0; i < count; ++i) {
      const Segment sent = message(i);
      const Seconds start = now();
      link_.send(sent);
      link_.await_message(size());
      result.add_sample((now() - start) / 2);
      expect_same(target_.bytes, sent.bytes, "an echoed message");
      if (i + kDepth < count) link_.post_receive(target_);
    }
  }

  void pong(std::uint64_t count, Measurement& /*result*/) {
    prepare_receives(count);
    for (std::uint64_t i = 0; i < count; ++i) {
      link_.await_message(size());
      link_.send(target_, last_signalled(i, count));
      if (i + kDepth < count) link_.post_receive(target_);
    }
    link_.drain();
  }

  void send_stream(std::uint64_t count, Measurement& result) {
    session_.peer.meet("ready");
    const Seconds start = now();
    std::uint64_t acknowledged = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i - acknowledged == kDepth) {
        link_.await_message(0);
        acknowledged += kGroup;
      }
      if (i % kGroup == 0) link_.post_receive({});
      link_.send(message(i));
    }
    for (; acknowledged < count; acknowledged += kGroup) link_.await_message(0);
    result.add_stream(count, now() - start);
  }

  void receive_stream(std::uint64_t count, Measurement& /*result*/) {
    prepare_receives(count);
    for (std::uint64_t i = 0; i < count; ++i) {
      link_.await_message(size());
      if (i + kDepth < count) link_.post_receive(target_);
      if ((i + 1) % kGroup == 0 || i + 1 == count) link_.send({});
    }
    expect_same(target_.bytes, message(count - 1).bytes, "a message");
  }

  // A write can complete before it is in the peer's memory. A send behind it cannot arrive before that.
  void write_stream(std::uint64_t count, Measurement& result) {
    if (!session_.is_client()) link_.post_receive({});
    session_.peer.meet("ready");
    if (!session_.is_client()) {
      session_.peer.hear("written");
      link_.await_message(0);
      expect_same(target_.bytes, message(count - 1).bytes, "an RDMA write");
      return;
    }
    const Seconds start = now();
    for (std::uint64_t i = 0; i < count; ++i) link_.write(message(i), peer_sink_);
    link_.send({}, Link::Signal::now);
    link_.drain();
    result.add_stream(count, now() - start);
    session_.peer.say("written");
  }

  void read_stream(std::uint64_t count, Measurement& result) {
    if (!session_.is_client()) return;
    const Seconds start = now();
    for (std::uint64_t i = 0; i < count; ++i) {
      DAT_RMR_TRIPLET source = peer_messages_;
      source.virtual_address += Messages::offset(first_number_ + i);
      link_.read(target_, source, last_signalled(i, count));
    }
    link_.drain();
    result.add_stream(count, now() - start);
    expect_same(target_.bytes, message(count - 1).bytes, "an RDMA read");
  }

  static Link::Signal last_signalled(std::uint64_t index, std::uint64_t count) {
    return index + 1 == count ? Link::Signal::now : Link::Signal::sometimes;
  }

  Session& session_;
  Messages messages_;
  Buffer sink_;
  Link link_;
  DAT_RMR_TRIPLET peer_messages_;
  DAT_RMR_TRIPLET peer_sink_;
  Segment target_;
  std::uint64_t first_number_ = 0;
};

}  // namespace

void run_sizes(Session& session) {
  const std::uint32_t largest = session.plan.bytes.value_or(kUsualLargest);
  session.require_size(largest);
  Sweep sweep(session, largest);
  for (const std::uint32_t size : kSizes) {
    if (size < largest) sweep.measure_size(size);
  }
  sweep.measure_size(largest);
  sweep.close();
}

}  // namespace dapple::tools
