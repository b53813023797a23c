// Connections, one after another or many at once, each with private data that is checked both ways.
#include <algorithm>
#include <deque>

#include "dtest/transfer/connecting.hpp"
#include "dtest/transfer/modes.hpp"

namespace dapple::tools {
namespace {

constexpr Seconds kUsualTime = 1;
constexpr DAT_COUNT kDepth = 4;

// A connection over TCP holds its port for a minute after it has ended.
constexpr std::uint64_t kUsualMost = 2000;

// Any size that an adapter has will do, since nothing is sent.
constexpr std::uint32_t kDatagramSize = 256;

// Endpoints that are all connected at the same time. They connect in bursts.
class Crowd {
 public:
  explicit Crowd(Session& session)
      : session_(session),
        count_(*session.plan.connections),
        burst_(std::min(session.plan.burst, count_)),
        queues_(session.make_queues(kDepth, static_cast<DAT_COUNT>(count_))) {
    const EndpointShape shape{.depth = 1, .datagram_size = session.plan.datagrams ? kDatagramSize : 0};
    while (endpoints_.size() < count_) endpoints_.emplace_back(session.adapter, queues_, shape);
    for (std::uint32_t i = 0; i < (session.plan.spread ? burst_ : 1); ++i) {
      if (session.is_client()) {
        destinations_.emplace_back(session.server.socket_address(), session.peer.hear_number("qualifier"));
      } else {
        listeners_.emplace_back(session.adapter, session.peer, std::nullopt, static_cast<DAT_COUNT>(burst_));
        session.peer.say("qualifier", std::to_string(listeners_.back().qualifier()));
      }
    }
  }

  void connect() {
    const Passwords passwords{"request", "reply"};
    Measurement result("connect", 0);
    for (std::uint32_t first = 0; first < count_; first += burst_) {
      const std::uint32_t size = std::min(burst_, count_ - first);
      const Seconds start = now();
      for (std::uint32_t i = 0; i < size; ++i) {
        const Endpoint& endpoint = endpoints_[first + i];
        session_.is_client()
            ? endpoint.connect(destinations_[i % destinations_.size()], session_.peer.timeout(), passwords.request)
            : accept_next(session_, listeners_[i % listeners_.size()], endpoint, passwords);
      }
      for (std::uint32_t i = 0; i < size; ++i) {
        expect_established(session_, endpoints_[first], queues_.connections.next("a connection"), passwords);
        result.latencies.add(now() - start);
      }
      result.add_stream(size, now() - start);
      session_.report.progress(result, static_cast<double>(first + size) / count_);
    }
    session_.peer.meet("connected");
    if (session_.is_client()) session_.report.add(result);
  }

  void close() {
    for (const Endpoint& endpoint : endpoints_) disconnect(session_, endpoint);
  }

 private:
  Session& session_;
  std::uint32_t count_;
  std::uint32_t burst_;
  Queues queues_;
  std::deque<Endpoint> endpoints_;
  std::deque<Listener> listeners_;
  std::vector<Destination> destinations_;
};

void hold_connections(Session& session) {
  if (session.plan.datagrams) session.require_datagrams(kDatagramSize);
  Crowd crowd(session);
  crowd.connect();
  if (!session.plan.datagrams) crowd.close();
}

}  // namespace

void run_connect(Session& session) {
  if (session.plan.connections) return hold_connections(session);
  const Queues queues = session.make_queues(kDepth);
  Measurement connects("connect", 0);
  std::uint64_t number = 0;
  const auto burst = [&](std::uint64_t count, Measurement& cycles) {
    for (std::uint64_t i = 0; i < count; ++i, ++number) {
      const Passwords passwords{"request " + std::to_string(number), "reply " + std::to_string(number)};
      const Seconds start = now();
      {
        const Endpoint endpoint(session.adapter, queues, {.depth = kDepth});
        const Seconds created = now();
        establish(session, endpoint, passwords);
        if (session.is_client() && number > 0) connects.add_sample(now() - created);
        // A disconnection can overtake the last step of the handshake, so the server first says that it is done.
        session.is_client() ? void(session.peer.hear("accepted")) : session.peer.say("accepted");
        disconnect(session, endpoint);
      }
      cycles.add_sample(now() - start);
    }
  };
  const Measurement cycles = session.measure({"connect and close", 0}, kUsualTime, burst, kUsualMost);
  session.report.add(connects);
  session.report.add(cycles);
}

}  // namespace dapple::tools
