// One rdma_cm connection. doc/protocols.md has what goes on the wire.
#include <algorithm>
#include <cerrno>

#include "dapl/openib/cma/cma.hpp"
#include "dapl/openib/cma/versions.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

// A consumer's reject starts with the DAT and provider versions.
constexpr std::byte kRejectHeader[] = {std::byte{2}, std::byte{0}, std::byte{2}, std::byte{0}};
// DAT 1.2 sends every reject empty, and rdma_cm pads it with zeros. This tells our refusals from those.
constexpr std::byte kRefusal[] = {std::byte{0}, std::byte{'D'}, std::byte{'P'}, std::byte{'L'}};

// Reasons in an InfiniBand reject.
constexpr int kNoSuchService = 8;
constexpr int kStaleConnection = 10;
constexpr int kListenersChoice = 28;

constexpr const char* kNoAddress = "its address cannot be resolved";
constexpr const char* kNoRoute = "there is no path to it";

PrivateData data_of(const rdma_conn_param& terms) {
  return {static_cast<const std::byte*>(terms.private_data), terms.private_data_len};
}

// For an accept. On InfiniBand the id has left its state, and on iWARP the TCP connection has ended.
bool means_peer_gave_up(int error) {
  return error == EINVAL || error == ECONNRESET || error == ENOTCONN || error == EPIPE;
}

bool is_refusal(PrivateData data) {
  return data.size() >= sizeof kRefusal && std::equal(kRefusal, std::end(kRefusal), data.begin());
}

}  // namespace

void refuse(rdma_cm_id& id) { rdma_reject(&id, kRefusal, sizeof kRefusal); }

CmaLink::CmaLink(CmaDevice& device) : device_(device), late_report_(Callback<>::to<&CmaLink::report_ending>(this)) {}

CmaLink::~CmaLink() {
  unlist();
  if (id_ != nullptr) rdma_destroy_id(id_);
}

Status CmaLink::dial(QueuePair& pair, const os::Address& target, PrivateData data) {
  DAPPLE_TRY(device_.create_id(this, id_));
  if (device_.type_of_service) {
    std::uint8_t type = *device_.type_of_service;
    if (rdma_set_option(id_, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &type, sizeof type) != 0) {
      return device_.cannot("apply DAPL_CM_TOS", errno);
    }
  }
  pair_ = &pair;
  target_ = target;
  std::copy(data.begin(), data.end(), data_);
  terms_ = {.private_data = data_,
            .private_data_len = static_cast<std::uint8_t>(data.size()),
            .responder_resources = pair.reads_in,
            .initiator_depth = pair.reads_out,
            .flow_control = 1,
            .retry_count = device_.settings.ack_retries,
            .rnr_retry_count = device_.settings.rnr_retries,
            .srq = pair.verbs->srq != nullptr,
            .qp_num = pair.verbs->qp_num};
  phase_ = Phase::resolving;
  tries_left_ = device_.for_addresses.tries;
  resolve_address();
  return kOk;
}

void CmaLink::resolve_address() {
  // The kernel picks the source of an IPv6 connection.
  sockaddr* source = target_.family() == AF_INET ? &device_.address.any : nullptr;
  if (rdma_resolve_addr(id_, source, &target_.any, device_.for_addresses.timeout_ms) != 0) give_up(kNoAddress, errno);
}

void CmaLink::resolve_route() {
  if (rdma_resolve_route(id_, device_.for_routes.timeout_ms) != 0) give_up(kNoRoute, errno);
}

// On iWARP the call can wait for a TCP connection. Elsewhere it only queues a datagram.
void CmaLink::send_request() {
  phase_ = Phase::requested;
  job_.work = Callback<>::to<&CmaLink::call_connect>(this);
  job_.done = Callback<>::to<&CmaLink::on_connect_returned>(this);
  connecting_ = device_.is_iwarp && device_.workers.start(job_);
  if (connecting_) return;
  call_connect();
  on_connect_returned();
}

void CmaLink::call_connect() { error_ = rdma_connect(id_, &terms_) == 0 ? 0 : errno; }

void CmaLink::on_connect_returned() {
  connecting_ = false;
  if (phase_ == Phase::destroying) return destroy();
  if (error_ == 0 || phase_ != Phase::requested) return;
  // These come from a driver that makes a TCP connection within the call. rdma_cm chooses the local port without asking
  // TCP, which may have it in use, and the next try gets another.
  if (error_ == ECONNREFUSED || error_ == ECONNRESET || error_ == EADDRINUSE || error_ == EADDRNOTAVAIL) {
    return finish_later(LinkChange::absent);
  }
  give_up("the request cannot be sent", error_);
}

void CmaLink::give_up(const char* cause, int error) {
  cause_ = cause;
  error_ = error;
  finish_later(LinkChange::unreachable);
}

// The report waits for the event loop, since this may be inside connect(), or follow one that closes the link.
void CmaLink::finish_later(LinkChange change) {
  ending_ = change;
  phase_ = Phase::over;
  late_report_.start(device_.loop, 0);
}

void CmaLink::report_ending() { finish(ending_, {}, cause_, error_); }

void CmaLink::adopt(const rdma_cm_event& request) {
  id_ = request.id;
  id_->context = this;
  terms_ = request.param.conn;
  phase_ = Phase::offered;
}

Status CmaLink::accept(QueuePair& pair, PrivateData data) {
  pair_ = &pair;
  terms_.private_data = data.data();
  terms_.private_data_len = static_cast<std::uint8_t>(data.size());
  terms_.responder_resources = std::min(terms_.responder_resources, device_.most_reads_in);
  terms_.initiator_depth = std::min(terms_.initiator_depth, device_.most_reads_out);
  terms_.srq = pair.verbs->srq != nullptr;
  terms_.qp_num = pair.verbs->qp_num;
  DAPPLE_TRY(ready_pair(terms_.responder_resources, terms_.initiator_depth));
  if (rdma_accept(id_, &terms_) != 0) {
    return means_peer_gave_up(errno) ? DAT_INVALID_STATE : device_.cannot("accept a request", errno);
  }
  phase_ = Phase::accepted;
  return kOk;
}

Status CmaLink::ready_pair(std::uint8_t reads_in, std::uint8_t reads_out) {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    // The pair is in this state already, and the partition is all that it may lack.
    if (state == IBV_QPS_INIT && device_.port_attributes.pkey_tbl_len <= 1) continue;
    ibv_qp_attr attributes{};
    attributes.qp_state = state;
    int mask = 0;
    if (learn_path(*id_, attributes, mask) != 0) {
      return errno == EINVAL ? DAT_INVALID_STATE : device_.cannot("learn a connection's path", errno);
    }
    if (state == IBV_QPS_INIT && attributes.pkey_index == device_.partition_index) continue;
    attributes.max_dest_rd_atomic = reads_in;
    attributes.max_rd_atomic = reads_out;
    // rdma_cm's own value makes a send that finds no receive wait 655 ms.
    attributes.min_rnr_timer = device_.settings.rnr_timer;
    attributes.timeout = device_.settings.ack_timer.value_or(attributes.timeout);
    attributes.retry_cnt = std::min(attributes.retry_cnt, device_.settings.ack_retries);
    DAPPLE_TRY(pair_->modify(attributes, mask));
  }
  return kOk;
}

void CmaLink::reject(PrivateData data) {
  std::byte message[sizeof kRejectHeader + kRejectData];
  const std::byte* end = std::copy(data.begin(), data.end(), std::copy_n(kRejectHeader, sizeof kRejectHeader, message));
  rdma_reject(id_, message, static_cast<std::uint8_t>(end - message));
  phase_ = Phase::over;
}

// Stopping an iWARP queue pair resets its TCP connection, which can lose data in flight, so the close comes first.
bool CmaLink::disconnect() {
  if (device_.is_iwarp && phase_ == Phase::established && rdma_disconnect(id_) == 0) {
    owes_disconnect_ = false;
    phase_ = Phase::disconnecting;
    return true;
  }
  report = {};
  pair_ = nullptr;
  late_report_.stop();
  if (connecting_ && job_.listed()) {
    job_.unlist();
    connecting_ = false;
  }
  if (phase_ == Phase::resolving) phase_ = Phase::over;
  return false;
}

void CmaLink::close() {
  report = {};
  late_report_.stop();
  if (phase_ == Phase::offered) refuse(*id_);
  const bool disconnecting = owes_disconnect_ && rdma_disconnect(id_) == 0;
  if (!disconnecting || phase_ != Phase::established) return destroy();
  // The kernel repeats a lost disconnect only while the id lives.
  phase_ = Phase::closing;
  device_.closing_links.push_back(*this);
}

// On iWARP an id cannot be destroyed until its connect has been answered, or has timed out.
void CmaLink::destroy() {
  unlist();
  phase_ = Phase::destroying;
  if (connecting_) return;
  job_.work = Callback<>::to<&CmaLink::destroy_id>(this);
  job_.done = Callback<>::to<&CmaLink::on_id_destroyed>(this);
  if (!device_.workers.start(job_)) os::destroy(this);
}

void CmaLink::destroy_id() { rdma_destroy_id(id_); }

void CmaLink::on_id_destroyed() {
  id_ = nullptr;
  os::destroy(this);
}

void CmaLink::on_event(const rdma_cm_event& event) {
  if (phase_ == Phase::closing) return destroy();
  if (phase_ == Phase::disconnecting) return finish(LinkChange::closed);
  if (phase_ == Phase::over || phase_ == Phase::destroying) return;
  const bool may_retry = event.status == -ETIMEDOUT && tries_left_-- > 0;
  switch (event.event) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
      if (!device_.owns(*id_)) return give_up("the way to it is not through this adapter's port", ENETUNREACH);
      tries_left_ = device_.for_routes.tries;
      return resolve_route();
    case RDMA_CM_EVENT_ADDR_ERROR:
      return may_retry ? resolve_address() : give_up(kNoAddress, -event.status);
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
      return send_request();
    case RDMA_CM_EVENT_ROUTE_ERROR:
      return may_retry ? resolve_route() : give_up(kNoRoute, -event.status);
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
      return on_reply(event.param.conn, false);
    case RDMA_CM_EVENT_ESTABLISHED:
      if (phase_ != Phase::requested) return establish({});
      // iWARP has made the queue pair ready. Elsewhere this is how rdma-core 22 reports a reply.
      return device_.is_iwarp ? establish(data_of(event.param.conn)) : on_reply(event.param.conn, true);
    case RDMA_CM_EVENT_REJECTED:
      return on_reject(event);
    case RDMA_CM_EVENT_DISCONNECTED:
      return on_disconnect();
    default:
      if (phase_ == Phase::established) return finish(LinkChange::broken);
      return finish(phase_ == Phase::requested ? LinkChange::unreachable : LinkChange::refused, {},
                    event.event == RDMA_CM_EVENT_UNREACHABLE ? "the other side did not answer"
                                                             : "rdma_cm could not set the connection up",
                    std::max(-event.status, 0));
  }
}

void CmaLink::on_reply(const rdma_conn_param& reply, bool is_confirmed) {
  if (pair_ == nullptr) return finish(LinkChange::refused);
  const Status ready = ready_pair(std::min(reply.responder_resources, device_.most_reads_in),
                                  std::min(reply.initiator_depth, device_.most_reads_out));
  // A peer that has had the confirmation may have connected and left already. The news of that follows.
  const bool has_connected =
      is_confirmed ? ready.ok() || ready.is(DAT_INVALID_STATE) : ready.ok() && confirm_reply(*id_) == 0;
  if (has_connected) return establish(data_of(reply));
  finish(LinkChange::refused, {}, "it was accepted, but the queue pair could not be made ready");
}

void CmaLink::on_reject(const rdma_cm_event& event) {
  // A peer that gives up just as the connection is made sends a reject in place of a disconnect.
  if (phase_ == Phase::established) return finish(LinkChange::closed);
  if (phase_ != Phase::requested) return finish(LinkChange::refused);
  const PrivateData data = data_of(event.param.conn);
  if (data.size() >= sizeof kRejectHeader && data[0] == kRejectHeader[0]) {
    return finish(LinkChange::rejected, data.subspan(sizeof kRejectHeader));
  }
  // On iWARP a closed port resets the connection, and -ECONNREFUSED is a listener's answer.
  const bool from_listener = event.status == (device_.is_iwarp ? -ECONNREFUSED : kListenersChoice);
  // An empty reject is a consumer's in DAT 1.2 and a refusal in 2.0. The peer is taken to be of our consumer's version.
  if (device_.serves_v1 && from_listener && !is_refusal(data)) return finish(LinkChange::rejected);
  const bool passing = device_.is_iwarp ? event.status == -ECONNRESET && !device_.traits.connects_within_call
                                        : event.status == kNoSuchService || event.status == kStaleConnection;
  finish(passing ? LinkChange::absent : LinkChange::refused);
}

void CmaLink::on_disconnect() {
  owes_disconnect_ = true;
  if (phase_ != Phase::accepted || device_.is_iwarp) {
    return finish(phase_ == Phase::established ? LinkChange::closed : LinkChange::refused);
  }
  // Only a peer that has connected can disconnect, so its confirmation is late or lost.
  finish_later(LinkChange::closed);
  report_establishment({});
}

void CmaLink::establish(PrivateData data) {
  phase_ = Phase::established;
  owes_disconnect_ = true;
  report_establishment(data);
}

void CmaLink::report_establishment(PrivateData data) {
  report({.change = LinkChange::established, .data = data, .local_port = be16toh(rdma_get_src_port(id_))});
}

void CmaLink::finish(LinkChange change, PrivateData data, const char* cause, int error) {
  phase_ = Phase::over;
  report({.change = change, .data = data, .out_of_band = true, .cause = cause, .error = error});
}

Status connect(Device& device, QueuePair& pair, const Service& service, PrivateData data, Link*& link) {
  return dial_as<CmaLink>(static_cast<CmaDevice&>(device), pair, service, port_of(service), data, link);
}

Status accept(Link& link, QueuePair& pair, PrivateData data) { return static_cast<CmaLink&>(link).accept(pair, data); }

void reject(Link& link, PrivateData data) { static_cast<CmaLink&>(link).reject(data); }

bool disconnect(Link& link) { return static_cast<CmaLink&>(link).disconnect(); }

void close(Link* link) { static_cast<CmaLink*>(link)->close(); }

}  // namespace dapple::transport
