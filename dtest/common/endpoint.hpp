#pragma once

#include <dat2/dat_ib_extensions.h>

#include <cstdint>
#include <string>

#include "dtest/common/memory.hpp"
#include "dtest/common/queue.hpp"

namespace dapple::tools {

// Where the events of one or more endpoints go.
struct Queues {
  Queues(const Adapter& adapter, Watchdog& watchdog, Waiting waiting, DAT_COUNT length, DAT_COUNT endpoints = 1);

  Queue connections;
  Queue requests;
  Queue receives;
};

struct EndpointShape {
  DAT_COUNT depth;  // Of each direction.
  DAT_COUNT pieces = 1;
  std::uint32_t datagram_size = 0;  // Zero for a reliable connection.
  DAT_SRQ_HANDLE shared_receives = DAT_HANDLE_NULL;
};

// Every receive of a datagram begins with room for this.
inline constexpr std::size_t kRoutingHeaderSize = 40;

struct Destination {
  Destination() = default;
  Destination(const sockaddr& host, DAT_CONN_QUAL service, DAT_QOS quality = DAT_QOS_BEST_EFFORT);

  const sockaddr& socket_address() const { return reinterpret_cast<const sockaddr&>(address); }

  sockaddr_storage address{};
  DAT_CONN_QUAL qualifier = 0;
  DAT_QOS qos = DAT_QOS_BEST_EFFORT;
};

class Endpoint {
 public:
  Endpoint(const Adapter& adapter, const Queues& queues, const EndpointShape& shape);

  DAT_EP_HANDLE handle() const { return endpoint_.get(); }
  const Queues& queues() const { return queues_; }
  // The number of the event that a connect or an accept ends in.
  int established_event() const;

  // These only begin; the outcome comes to the queue of connections.
  void connect(Destination server, Seconds limit, std::string private_data = "") const;
  void accept(DAT_CR_HANDLE request, std::string private_data = "") const;
  void disconnect(DAT_CLOSE_FLAGS manner) const;

  void post_receive(const Segment& segment, std::uint64_t cookie) const;
  void post_send(const Segment& segment, std::uint64_t cookie, DAT_COMPLETION_FLAGS flags) const;
  void post_datagram(const Segment& segment, DAT_IB_ADDR_HANDLE& destination, std::uint64_t cookie) const;

 private:
  CallLog& log_;
  const Queues& queues_;
  bool datagrams_;
  Handle endpoint_;
};

DAT_IB_EXTENSION_EVENT_DATA extension_data(const DAT_EVENT& event);

// Transports pad private data.
bool begins_with(const void* private_data, DAT_COUNT size, const std::string& wanted);

inline DAT_DTO_COOKIE to_cookie(std::uint64_t number) {
  DAT_DTO_COOKIE cookie;
  cookie.as_64 = number;
  return cookie;
}

}  // namespace dapple::tools
