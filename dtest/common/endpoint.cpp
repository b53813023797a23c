#include "dtest/common/endpoint.hpp"

#include <algorithm>
#include <cstring>

namespace dapple::tools {
namespace {

constexpr DAT_COUNT kMostReadsInFlight = 16;

}  // namespace

Queues::Queues(const Adapter& adapter, Watchdog& watchdog, Waiting waiting, DAT_COUNT length, DAT_COUNT endpoints)
    : connections(adapter, watchdog, DAT_EVD_CONNECTION_FLAG, std::max(8, 2 * endpoints),
                  waiting == Waiting::poll ? Waiting::poll : Waiting::block),
      requests(adapter, watchdog, DAT_EVD_DTO_FLAG, length, waiting),
      receives(adapter, watchdog, DAT_EVD_DTO_FLAG, length, waiting) {}

Destination::Destination(const sockaddr& host, DAT_CONN_QUAL service, DAT_QOS quality)
    : qualifier(service), qos(quality) {
  std::memcpy(&address, &host, host.sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in));
}

Endpoint::Endpoint(const Adapter& adapter, const Queues& queues, const EndpointShape& shape)
    : log_(adapter.log()),
      queues_(queues),
      datagrams_(shape.datagram_size != 0),
      endpoint_(log_, "dat_ep_free", dat_ep_free) {
  const DAT_IA_ATTR& limits = adapter.attributes();
  DAT_EP_ATTR attributes{};
  attributes.max_recv_dtos = attributes.max_request_dtos = shape.depth;
  attributes.max_recv_iov = attributes.max_request_iov = shape.pieces;
  attributes.srq_soft_hw = DAT_HW_DEFAULT;
  if (datagrams_) {
    attributes.service_type = static_cast<DAT_SERVICE_TYPE>(DAT_IB_SERVICE_TYPE_UD);
    attributes.max_message_size = shape.datagram_size;
  } else {
    attributes.service_type = DAT_SERVICE_TYPE_RC;
    attributes.max_message_size = limits.max_message_size;
    attributes.max_rdma_size = limits.max_rdma_size;
    attributes.max_rdma_read_in = std::min(kMostReadsInFlight, limits.max_rdma_read_per_ep_in);
    attributes.max_rdma_read_out = std::min(kMostReadsInFlight, limits.max_rdma_read_per_ep_out);
    attributes.max_rdma_read_iov = attributes.max_rdma_write_iov = shape.pieces;
  }
  const bool shares = shape.shared_receives != DAT_HANDLE_NULL;
  endpoint_.create(shares ? "dat_ep_create_with_srq" : "dat_ep_create", [&](DAT_HANDLE* endpoint) {
    DAT_EVD_HANDLE receives = queues.receives.handle();
    DAT_EVD_HANDLE requests = queues.requests.handle();
    DAT_EVD_HANDLE connections = queues.connections.handle();
    return shares ? dat_ep_create_with_srq(adapter.ia(), adapter.zone(), receives, requests, connections,
                                           shape.shared_receives, &attributes, endpoint)
                  : dat_ep_create(adapter.ia(), adapter.zone(), receives, requests, connections, &attributes, endpoint);
  });
}

int Endpoint::established_event() const {
  return datagrams_ ? int{DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED} : int{DAT_CONNECTION_EVENT_ESTABLISHED};
}

void Endpoint::connect(Destination server, Seconds limit, std::string private_data) const {
  const auto microseconds = static_cast<DAT_TIMEOUT>(std::min(limit * 1e6, DAT_TIMEOUT_INFINITE - 1.0));
  log_.run("dat_ep_connect", [&] {
    return dat_ep_connect(handle(), reinterpret_cast<sockaddr*>(&server.address), server.qualifier, microseconds,
                          static_cast<DAT_COUNT>(private_data.size()),
                          private_data.empty() ? nullptr : private_data.data(), server.qos, DAT_CONNECT_DEFAULT_FLAG);
  });
}

void Endpoint::accept(DAT_CR_HANDLE request, std::string private_data) const {
  log_.run("dat_cr_accept", [&] {
    return dat_cr_accept(request, handle(), static_cast<DAT_COUNT>(private_data.size()),
                         private_data.empty() ? nullptr : private_data.data());
  });
}

void Endpoint::disconnect(DAT_CLOSE_FLAGS manner) const {
  log_.run("dat_ep_disconnect", [&] { return dat_ep_disconnect(handle(), manner); });
}

void Endpoint::post_receive(const Segment& segment, std::uint64_t cookie) const {
  Triplets local(segment);
  check("dat_ep_post_recv",
        dat_ep_post_recv(handle(), local.count, local.list, to_cookie(cookie), DAT_COMPLETION_DEFAULT_FLAG));
}

void Endpoint::post_send(const Segment& segment, std::uint64_t cookie, DAT_COMPLETION_FLAGS flags) const {
  Triplets local(segment);
  check("dat_ep_post_send", dat_ep_post_send(handle(), local.count, local.list, to_cookie(cookie), flags));
}

void Endpoint::post_datagram(const Segment& segment, DAT_IB_ADDR_HANDLE& destination, std::uint64_t cookie) const {
  Triplets local(segment);
  check("dat_ib_post_send_ud", dat_ib_post_send_ud(handle(), local.count, local.list, &destination, to_cookie(cookie),
                                                   DAT_COMPLETION_DEFAULT_FLAG));
}

DAT_IB_EXTENSION_EVENT_DATA extension_data(const DAT_EVENT& event) {
  DAT_IB_EXTENSION_EVENT_DATA data;
  std::memcpy(&data, event.event_extension_data, sizeof data);
  return data;
}

bool begins_with(const void* private_data, DAT_COUNT size, const std::string& wanted) {
  return wanted.empty() || (size >= static_cast<DAT_COUNT>(wanted.size()) &&
                            std::memcmp(private_data, wanted.data(), wanted.size()) == 0);
}

}  // namespace dapple::tools
