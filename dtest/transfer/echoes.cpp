// In a round the client sends a burst on every connection, and each echo must come back whole, in order, and on the
// connection that its message left by.
//
// The server's datagram "connections" may all have one endpoint, so a datagram begins with the number of its own.
#include "dtest/transfer/echoes.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "dtest/transfer/connecting.hpp"

namespace dapple::tools {
namespace {

constexpr Seconds kUsualTime = 1;
constexpr std::uint32_t kUsualConnections = 4;
constexpr std::uint32_t kStampSize = 2;

class Echoes {
 public:
  Echoes(Session& session, const EchoShape& shape)
      : session_(session),
        shape_(shape),
        connections_(session.plan.connections.value_or(kUsualConnections)),
        burst_(session.plan.burst),
        header_size_(shape.datagrams ? kRoutingHeaderSize : 0),
        slots_(2 * round_size()),
        messages_(session.adapter, shape.size),
        stamped_(session.adapter, shape.datagrams ? round_size() * shape.size : 1),
        sink_(session.adapter, slots_ * (header_size_ + shape.size)),
        queues_(session.make_queues(static_cast<DAT_COUNT>(slots_), static_cast<DAT_COUNT>(connections_))),
        shared_(session.adapter.log(), "dat_srq_free", dat_srq_free) {
    if (shape.shares_receives) make_shared_queue();
    make_endpoints();
    for (std::size_t i = 0; i < slots_; ++i) post_slot(i);
    for (std::size_t i = 0; i < connections_; ++i) {
      const DAT_EVENT event = establish(session, endpoint(i));
      if (shape.datagrams) addresses_.push_back(extension_data(event).remote_ah);
    }
    session.peer.meet("ready");
  }

  void ping(Measurement& result) {
    for (std::size_t i = 0; shape_.datagrams && i < round_size(); ++i) stamp(i);
    const Seconds start = now();
    for (std::size_t i = 0; i < round_size(); ++i) send(i / burst_, message(i), 0);
    std::vector<std::size_t> answered(connections_);
    for (std::size_t i = 0; i < round_size(); ++i) {
      const Arrival echo = next_arrival();
      result.latencies.add((now() - start) / 2);
      if (answered[echo.connection] == burst_) throw Failure("too many echoes came on one connection");
      expect_same(payload(echo.slot).bytes, message(echo.connection * burst_ + answered[echo.connection]++).bytes,
                  "an echoed message");
      post_slot(echo.slot);
    }
    result.add_stream(round_size(), (now() - start) / 2);
    for (std::size_t i = 0; i < round_size(); ++i) queues_.requests.next_completion("a send");
    first_number_ += round_size() + 1;
  }

  void pong() {
    for (std::size_t i = 0; i < round_size(); ++i) {
      const Arrival arrival = next_arrival();
      send(arrival.connection, payload(arrival.slot), arrival.slot);
    }
    for (std::size_t i = 0; i < round_size(); ++i) post_slot(slot_of(queues_.requests.next_completion("a send")));
  }

  void close() {
    for (const Endpoint& each : endpoints_) {
      session_.peer.meet("closing");
      if (shape_.datagrams) return;
      disconnect(session_, each);
    }
  }

 private:
  struct Arrival {
    std::size_t connection;
    std::size_t slot;
  };

  std::size_t round_size() const { return connections_ * burst_; }
  const Endpoint& endpoint(std::size_t connection) const { return endpoints_[connection % endpoints_.size()]; }

  void make_shared_queue() {
    DAT_SRQ_ATTR attributes{static_cast<DAT_COUNT>(slots_), 1, DAT_SRQ_LW_DEFAULT};
    shared_.create("dat_srq_create", [&](DAT_HANDLE* shared) {
      return dat_srq_create(session_.adapter.ia(), session_.adapter.zone(), &attributes, shared);
    });
  }

  void make_endpoints() {
    const std::size_t count = shape_.datagrams && !session_.is_client() && !session_.plan.spread ? 1 : connections_;
    const EndpointShape each{.depth = std::max(4, static_cast<DAT_COUNT>(slots_ / count)),
                             .datagram_size = shape_.datagrams ? shape_.size : 0,
                             .shared_receives = shared_.get()};
    for (std::size_t i = 0; i < count; ++i)
      numbers_[endpoints_.emplace_back(session_.adapter, queues_, each).handle()] = i;
  }

  // `index` counts within the round.
  Segment message(std::size_t index) const {
    return shape_.datagrams ? stamped_.part(index * shape_.size, shape_.size)
                            : messages_.get(first_number_ + index, shape_.size);
  }

  void stamp(std::size_t index) const {
    const Bytes bytes = message(index).bytes;
    std::ranges::copy(messages_.get(first_number_ + index, shape_.size).bytes, bytes.begin());
    bytes[0] = static_cast<std::uint8_t>(index / burst_ >> 8);
    bytes[1] = static_cast<std::uint8_t>(index / burst_);
  }

  void send(std::size_t connection, const Segment& segment, std::uint64_t cookie) {
    shape_.datagrams ? endpoint(connection).post_datagram(segment, addresses_[connection], cookie)
                     : endpoint(connection).post_send(segment, cookie, DAT_COMPLETION_DEFAULT_FLAG);
  }

  Segment slot(std::size_t index) const {
    return sink_.part(index * (header_size_ + shape_.size), header_size_ + shape_.size);
  }
  Segment payload(std::size_t index) const { return {slot(index).bytes.subspan(header_size_), slot(index).context}; }

  std::size_t slot_of(const DAT_EVENT& event) const {
    const std::uint64_t cookie = completion(event).user_cookie.as_64;
    if (cookie >= slots_) throw Failure("a completion has a cookie that was never posted");
    return cookie;
  }

  void post_slot(std::size_t index) const {
    if (!shape_.shares_receives) return endpoint(index).post_receive(slot(index), index);
    DAT_LMR_TRIPLET local = slot(index).triplet();
    check("dat_srq_post_recv", dat_srq_post_recv(shared_.get(), 1, &local, to_cookie(index)));
  }

  Arrival next_arrival() const {
    const DAT_EVENT event = queues_.receives.next_completion("a receive");
    expect_length(event, header_size_ + shape_.size, "a message");
    const auto number = numbers_.find(completion(event).ep_handle);
    if (number == numbers_.end()) throw Failure("a receive completed on an unknown endpoint");
    if (endpoints_.size() == connections_) return {number->second, slot_of(event)};
    const Bytes bytes = payload(slot_of(event)).bytes;
    const std::size_t connection = std::size_t{bytes[0]} << 8 | bytes[1];
    if (connection >= connections_) throw Failure("wrong data in a datagram: it names no connection");
    return {connection, slot_of(event)};
  }

  Session& session_;
  EchoShape shape_;
  std::size_t connections_;
  std::size_t burst_;
  std::size_t header_size_;
  std::size_t slots_;  // Enough for the next round to arrive before the echoes of this one have completed.
  Messages messages_;
  Buffer stamped_;
  Buffer sink_;
  Queues queues_;
  Handle shared_;
  std::deque<Endpoint> endpoints_;
  std::unordered_map<DAT_EP_HANDLE, std::size_t> numbers_;
  std::vector<DAT_IB_ADDR_HANDLE> addresses_;
  std::uint64_t first_number_ = 0;
};

}  // namespace

void run_echoes(Session& session, const char* test, const EchoShape& shape) {
  shape.datagrams ? session.require_datagrams(shape.size) : session.require_size(shape.size);
  if (shape.datagrams && shape.size < kStampSize)
    throw Failure(format("these datagrams need -b %u or more", kStampSize));
  Echoes echoes(session, shape);
  session.report.add(session.measure({test, shape.size}, kUsualTime, [&](std::uint64_t count, Measurement& result) {
    for (std::uint64_t i = 0; i < count; ++i) session.is_client() ? echoes.ping(result) : echoes.pong();
  }));
  echoes.close();
}

}  // namespace dapple::tools
