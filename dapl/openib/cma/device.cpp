// Opening an adapter by its IP address, listening, and handing rdma_cm's events to their links.
#include <sys/epoll.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "dapl/openib/cma/cma.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/host/parameters.hpp"

namespace dapple::transport {

std::uint16_t port_of(const Service& service) {
  if (!service.qualifier) return service.address.port();
  const DAT_CONN_QUAL qualifier = *service.qualifier;
  return static_cast<std::uint16_t>(qualifier <= UINT16_MAX ? qualifier : 33534 + qualifier % 32001);
}

CmaDevice::CmaDevice(const Opening& opening)
    : Device(opening),
      workers(opening.workers),
      serves_v1(opening.serves_v1),
      for_addresses{setting<int>("DAPL_CM_ARP_TIMEOUT_MS", 1, INT_MAX).value_or(4000),
                    setting<int>("DAPL_CM_ARP_RETRY_COUNT", 0, INT_MAX).value_or(15)},
      for_routes{setting<int>("DAPL_CM_ROUTE_TIMEOUT_MS", 1, INT_MAX).value_or(4000),
                 setting<int>("DAPL_CM_ROUTE_RETRY_COUNT", 0, INT_MAX).value_or(15)},
      type_of_service(setting<std::uint8_t>("DAPL_CM_TOS", 0, 255)),
      events_(Callback<std::uint32_t>::to<&CmaDevice::on_readable>(this)) {}

CmaDevice::~CmaDevice() {
  events_.stop();
  for (CmaLink& link : closing_links) os::destroy(&link);
  if (anchor_ != nullptr) rdma_destroy_id(anchor_);
  if (channel_ == nullptr) return;
  os::close_in_children(channel_->fd, false);
  rdma_destroy_event_channel(channel_);
}

Status CmaDevice::open(const char* parameters, Capabilities& capabilities) {
  // The address decides the port, so one that is given is ignored.
  const os::Parameters given(parameters);
  const char* why = "its line in dat.conf names no interface or address";
  const std::optional<os::InterfaceAddress> local =
      given.word[0] != 0 ? os::resolve_local(given.word, &why) : std::nullopt;
  if (!local) {
    os::log_error("%s: cannot use \"%s\": %s", name, given.word, why);
    return kNoSuchAdapter;
  }
  if (!local->up && !query_only) {
    os::log_error("%s: the interface %s is down, so its port is not active", name, local->name);
    return {DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE};
  }
  address = local->address.with_port(0);

  channel_ = rdma_create_event_channel();
  if (channel_ == nullptr && (errno == ENODEV || errno == ENOENT || errno == ENOSYS)) {
    os::log_error("%s: this host has no RDMA device, or the rdma_ucm module is not loaded", name);
    return kNoSuchAdapter;
  }
  if (channel_ == nullptr || !os::set_nonblocking(channel_->fd)) return cannot("open rdma_cm", errno);
  // Connections last as long as anyone holds their channel.
  os::close_in_children(channel_->fd, true);
  DAPPLE_TRY(create_id(nullptr, anchor_));
  const bool bound = rdma_bind_addr(anchor_, &address.any) == 0;
  if (!bound && errno != ENODEV && errno != EADDRNOTAVAIL) return cannot("bind its address", errno);
  if (!bound || anchor_->verbs == nullptr) {
    os::log_error("%s: the interface %s (%s) has no RDMA device", name, local->name, address.text().chars);
    return kNoSuchAdapter;
  }
  DAPPLE_TRY(Device::open(*anchor_->verbs->device, anchor_->port_num, capabilities));
  capabilities.provider = "CMA";
  capabilities.address = address;
  capabilities.connect_data = kConnectData;
  capabilities.accept_data = kAcceptData;
  capabilities.reject_data = kRejectData;
  return events_.start(loop, channel_->fd, EPOLLIN);
}

Status CmaDevice::create_id(void* owner, rdma_cm_id*& id) {
  return rdma_create_id(channel_, &id, owner, RDMA_PS_TCP) == 0 ? kOk : cannot("make an rdma_cm id", errno);
}

bool CmaDevice::owns(const rdma_cm_id& id) const { return id.verbs == anchor_->verbs && id.port_num == port; }

void CmaDevice::on_readable(std::uint32_t /*events*/) {
  constexpr int kEventsPerTurn = 16;
  rdma_cm_event* borrowed = nullptr;
  for (int taken = 0; taken < kEventsPerTurn && rdma_get_cm_event(channel_, &borrowed) == 0; ++taken)
    on_event(borrowed);
}

void CmaDevice::on_event(rdma_cm_event* borrowed) {
  // An id cannot be destroyed while an event of its is unacknowledged, so handlers get a copy.
  rdma_cm_event event = *borrowed;
  std::byte data[UINT8_MAX];
  rdma_conn_param& terms = event.param.conn;
  if (terms.private_data == nullptr) terms.private_data_len = 0;
  if (terms.private_data_len != 0) std::memcpy(data, terms.private_data, terms.private_data_len);
  terms.private_data = data;
  // After that a worker may be destroying the id. Its link stays for as long as we hold the control lock.
  void* const owner = event.id->context;
  const bool on_our_device = event.id->verbs == anchor_->verbs;
  rdma_ack_cm_event(borrowed);

  os::log(os::Topic::connections, "%s: %s, status %d", name, rdma_event_str(event.event), event.status);
  if (event.event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
    if (on_our_device) lost();
  } else if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
    on_request(event);
  } else if (event.event != RDMA_CM_EVENT_ADDR_CHANGE && event.event != RDMA_CM_EVENT_TIMEWAIT_EXIT) {
    static_cast<CmaLink*>(owner)->on_event(event);
  }
}

void CmaDevice::on_request(const rdma_cm_event& event) {
  // A wildcard listener also hears requests that came through another device.
  CmaLink* link = owns(*event.id) ? os::Make<CmaLink>{}(*this).release() : nullptr;
  if (link == nullptr) {
    refuse(*event.id);
    rdma_destroy_id(event.id);
    return;
  }
  link->adopt(event);
  const rdma_conn_param& terms = event.param.conn;
  static_cast<Listener*>(event.listen_id->context)
      ->arrived({link,
                 os::Address::from(*rdma_get_peer_addr(event.id)).value_or(os::Address{}),
                 {static_cast<const std::byte*>(terms.private_data), terms.private_data_len},
                 false});
}

Status open_device(const Opening& opening, Device*& device, Capabilities& capabilities) {
  return open_as<CmaDevice>(opening, device, capabilities);
}

void close(Device* device) { os::destroy(static_cast<CmaDevice*>(device)); }

Status listen(Device& device, const Service& service, Callback<const Arrival&> arrived, Listener*& listener) {
  os::Address local = service.address.with_port(port_of(service));
  if (local.port() == 0) return bad_argument(2);
  os::Owned<Listener> made = os::Make<Listener>{}(Listener{nullptr, arrived});
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(static_cast<CmaDevice&>(device).create_id(made.get(), made->id));
  // A backlog of 0 asks for the kernel's largest. The EVD's length is the real one.
  if (rdma_bind_addr(made->id, &local.any) == 0 && rdma_listen(made->id, 0) == 0) {
    listener = made.release();
    return kOk;
  }
  const int error = errno;
  rdma_destroy_id(made->id);
  if (error == ENODEV && !service.qualifier) return kNoSuchAdapter;
  const bool taken = error == EADDRINUSE || error == EADDRNOTAVAIL || error == EBUSY;
  return taken ? DAT_CONN_QUAL_IN_USE : device.cannot("listen", error);
}

void close(Listener* listener) {
  rdma_destroy_id(listener->id);
  os::destroy(listener);
}

}  // namespace dapple::transport
