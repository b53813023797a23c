// How an endpoint connects and disconnects: the state machine decides, and this carries it out.
#include "dapl/core/api/ia.hpp"
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/evd.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// Some devices flush when the peer closes, ahead of the news that it has. That must not be taken for a fault.
constexpr os::Microseconds kTimeForPeersClose = 100 * os::kMillisecond;

// Programs disconnect as soon as they have the last message, and its sender must not be told that it was flushed.
constexpr os::Microseconds kTimeForLastAcknowledgement = 50 * os::kMillisecond;

Status read_address(const sockaddr* address, int family, os::Address& result) {
  if (address == nullptr) return bad_argument(2);
  if (address->sa_family != family) return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED};
  result = *os::Address::from(*address);
  return kOk;
}

}  // namespace

Status Endpoint::connect(DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout, DAT_COUNT size,
                         DAT_PVOID data, DAT_QOS qos, DAT_CONNECT_FLAGS flags) {
  os::Address host;
  DAPPLE_TRY(read_address(address, AF_INET, host));
  if (qos != DAT_QOS_BEST_EFFORT || (flags & DAT_CONNECT_MULTIPATH_REQUIRED_FLAG) != 0) return kNotSupported;
  if ((flags & ~DAT_CONNECT_MULTIPATH_REQUESTED_FLAG) != 0) return bad_argument(8);
  return dial({host.with_port(0), qualifier}, timeout, size, data, 4);
}

Status Endpoint::connect_like(DAT_EP_HANDLE model, DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID data, DAT_QOS qos) {
  const Endpoint* other = sibling<Endpoint>(model);
  if (other == nullptr) return kInvalid;
  if (qos != DAT_QOS_BEST_EFFORT) return kNotSupported;
  if (!other->connected()) return wrong_state(other->state());
  const transport::Service* service = other->connection_ != nullptr ? other->connection_->service() : nullptr;
  if (service == nullptr) {
    os::log_error("%s: dat_ep_dup_connect needs an endpoint that connected to a service point", ia().name());
    return bad_argument(2);
  }
  return dial(*service, timeout, size, data, 3);
}

Status Endpoint::connect_to_port(DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID data) {
  os::Address target;
  DAPPLE_TRY(read_address(address, setup_.communicator.domain, target));
  if (target.port() == 0) return bad_argument(2);
  return dial({target, std::nullopt}, timeout, size, data, 3);
}

// `position` is that of the timeout, which the size and the data follow.
Status Endpoint::dial(const transport::Service& service, DAT_TIMEOUT timeout, DAT_COUNT size, const void* data,
                      int position) {
  if (timeout == 0) return bad_argument(position);
  transport::PrivateData view;
  DAPPLE_TRY(view_private_data(size, data, ia().capabilities().connect_data, position + 1, view));
  const Input input = setup_.datagram() ? Input::exchange : Input::connect;
  DAPPLE_TRY(check_start(input));
  if (setup_.datagram()) {
    DAPPLE_TRY(peers_.dial(*this, *pair_, service, view, timeout));
  } else {
    os::Owned<Connection> connection;
    DAPPLE_TRY(make_connection(connection));
    DAPPLE_TRY(connection->dial(*pair_, service, view, timeout));
    connection_ = std::move(connection);
  }
  remote_address_ = service.address;
  remote_qualifier_ = service.qualifier.value_or(service.address.port());
  ++counters_[DCNT_EP_CONNECT];
  DAPPLE_TRY(apply(input));
  if (breakage_ != nullptr) break_connection();
  return kOk;
}

Status Endpoint::accept(const Caller& caller, bool own, transport::PrivateData data) {
  if (caller.datagram != setup_.datagram()) {
    os::log_error("%s: a request and the endpoint that accepts it must both be for datagrams, or neither", ia().name());
    return kInvalid;
  }
  const Input input = caller.datagram ? Input::exchange : own ? Input::accept_own : Input::accept;
  DAPPLE_TRY(check_start(input));
  DatagramPeer* peer = nullptr;
  if (caller.datagram) {
    if ((peer = peers_.add(*this, caller.address, true)) == nullptr) return kNoMemory;
  } else {
    DAPPLE_TRY(make_connection(connection_));
  }
  remote_address_ = caller.address.with_port(0);
  remote_qualifier_ = caller.address.port();
  local_qualifier_ = caller.qualifier;
  DAPPLE_TRY(apply(input));
  if (peer != nullptr) {
    peer->answer(caller.link, *pair_, data);
  } else if (breakage_ != nullptr) {
    // The device refused the receives, so the caller must not hear that it is connected.
    connection_->adopt(caller.link);
  } else if (!connection_->answer(caller.link, *pair_, data)) {
    return apply(Input::refused);
  }
  if (breakage_ != nullptr) break_connection();
  return kOk;
}

Status Endpoint::check_start(Input input) {
  DAPPLE_TRY(step(state(), input).status);
  if (setup_.pz == nullptr) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_PZ};
  if (setup_.connection_evd == nullptr) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_EVD_CONNECT};
  return ia().device_lost() ? Status{DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE} : kOk;
}

Status Endpoint::make_connection(os::Owned<Connection>& connection) {
  connection = os::Make<Connection>{}(ia(), Connection::Observer::to<&Endpoint::on_link>(this));
  return connection == nullptr ? kNoMemory : kOk;
}

Status Endpoint::disconnect(DAT_CLOSE_FLAGS flags) {
  if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG) return bad_argument(2);
  settle();
  DAPPLE_TRY(apply(flags == DAT_CLOSE_GRACEFUL_FLAG ? Input::disconnect_gracefully : Input::disconnect_abruptly));
  ++counters_[DCNT_EP_DISCONNECT];
  settle();
  return kOk;
}

Status Endpoint::reset() {
  settle();
  return apply(Input::reset);
}

void Endpoint::release() {
  const bool made_by_provider = tentative();
  (void)apply(Input::release);
  if (made_by_provider) destroy();
}

void Endpoint::break_connection() { (void)apply(Input::broken); }

Status Endpoint::apply(Input input) {
  const Transition transition = step(state(), input);
  DAPPLE_TRY(transition.status);
  if (transition.action == Action::renew) {
    DAPPLE_TRY(configure(EndpointSetup(setup_)));
    peers_.clear();
    connection_.reset();
    remote_address_ = {};
    local_qualifier_ = remote_qualifier_ = 0;
  }
  if (transition.next != state()) {
    os::log(os::Topic::endpoints, "%s: endpoint %p goes from state %d to %d", ia().name(), static_cast<void*>(this),
            state(), transition.next);
  }
  state_ = transition.next;
  if (transition.action == Action::start || transition.action == Action::start_and_open) start();
  if (transition.action == Action::open || transition.action == Action::start_and_open) open(transition.event);
  if (transition.action == Action::drain) drain_requests();
  if (transition.action == Action::end) end(transition.event);
  return kOk;
}

void Endpoint::on_link(Input input, const transport::LinkReport& report) {
  if (WorkQueue::Fault fault; input == Input::broken && requests_.failed(fault)) {
    breakage_ = "the device flushed its requests and gave no cause, as Soft-RoCE does for a wrong local key";
  } else if (input == Input::established) {
    const bool active = connection_->service() != nullptr;
    if (active) local_qualifier_ = report.local_port;
    ia().count(active ? DCNT_IA_CM_ACTIVE_EST : DCNT_IA_CM_PASSIVE_EST);
  } else if (input == Input::closed) {
    // The peer may have closed because of an operation of ours that failed.
    take_completions();
    WorkQueue::Fault fault;
    if (!find_fault(fault) && report.out_of_band && has_requests()) {
      return connection_->end_later(Input::closed, kTimeForLastAcknowledgement);
    }
    if (fault.cause != nullptr) input = Input::broken;
  }
  (void)apply(input);
  settle();
}

void Endpoint::on_pair_failed(const char* cause) {
  if (!started_) return;
  breakage_ = cause;
  break_connection();
}

bool Endpoint::find_fault(WorkQueue::Fault& fault) {
  const bool receives_failed = receives_.failed(fault);
  return requests_.failed(fault) || receives_failed;
}

// Acts on what the data path has noticed.
void Endpoint::settle() {
  if ((passed_.fetch_and(~unsigned{kSoftWatermark}) & kSoftWatermark) != 0) {
    ia().post_async(DAT_ASYNC_ERROR_EP_BROKEN, this, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
  }
  if (!started_) return;
  if (connected() && (passed_ & kHardWatermark) != 0) breakage_ = "the endpoint passed its hard watermark";
  WorkQueue::Fault fault;
  const bool failed = find_fault(fault);
  if (breakage_ != nullptr || fault.cause != nullptr || (failed && connection_ == nullptr)) return break_connection();
  if (failed) return connection_->end_later(Input::broken, kTimeForPeersClose);
  if (state() == DAT_EP_STATE_DISCONNECT_PENDING && (!has_requests() || !watching_requests_))
    (void)apply(Input::drained);
}

bool Endpoint::has_requests() {
  const os::Guard guard(requests_.lock());
  return requests_.outstanding() != 0;
}

void Endpoint::start() {
  const os::Guard guard(receives_.lock());
  started_ = true;
  open_receives();
  replay_backlog();
}

void Endpoint::open(std::optional<DAT_EVENT_NUMBER> event) {
  {
    const os::Guard guard(requests_.lock());
    requests_.set_gate(WorkQueue::Gate::open, !setup_.datagram());
    // Under the lock, so that a post made on seeing the event waits until completions are no longer held.
    if (event) announce(*event);
    requests_.release_held();
  }
  receives_.release_held();
}

// settle() ends it.
void Endpoint::drain_requests() {
  const os::Guard guard(requests_.lock());
  requests_.set_gate(WorkQueue::Gate::closed);
  requests_.drain();
  // A datagram is on its way once posted, and has no peer to answer a marker.
  if (requests_.outstanding() == 0 || setup_.datagram()) return;
  requests_.report_when_empty();
  requests_.chase_last_request(*pair_);
  watching_requests_ = setup_.request_evd->watch().ok();
}

void Endpoint::end(std::optional<DAT_EVENT_NUMBER> event) {
  const bool was_started = started_;
  {
    const BothQueues locked(*this);
    if (started_) stop_pair();
    for (Rmr& rmr : rmrs_) rmr.on_pair_stopped();
    destroy_pair();
    started_ = false;
    if (connection_ != nullptr) connection_->close();
    peers_.abandon_exchanges();

    explain_end(event);
    receives_.release_held();
    requests_.release_held();
    if (event) announce(*event);
    receives_.set_gate(WorkQueue::Gate::flushing);
    requests_.set_gate(WorkQueue::Gate::flushing);
    receives_.flush();
    replay_backlog();
    requests_.flush();
  }
  while (Rmr* rmr = rmrs_.front()) rmr->on_connection_ended();
  if (std::exchange(watching_requests_, false)) setup_.request_evd->unwatch();
  passed_ &= ~unsigned{kHardWatermark};
  if (event && was_started && setup_.srq != nullptr)
    ia().post_async(DAT_ASYNC_ERROR_EP_BROKEN, this, DAT_EP_OTHER_ERROR);
}

// Learns which operations finished, as far as the device will tell.
void Endpoint::stop_pair() {
  take_completions();
  // With nothing to learn, stopping could only withhold the acknowledgement of the last message.
  if (receives_.outstanding() == 0 && requests_.outstanding() == 0 && setup_.srq == nullptr) return;
  // The device flushes into the completion queues, and an overrun would break every connection that shares them.
  const auto fits = [&](const WorkQueue& queue) {
    const bool shared = setup_.receive_evd == setup_.request_evd;
    const int flushes = shared ? receives_.outstanding() + requests_.outstanding() : queue.outstanding();
    return queue.evd() == nullptr || flushes < queue.evd()->completion_entries();
  };
  if (!fits(receives_) || !fits(requests_) || ia().device_lost()) return;
  transport::stop(*pair_);
  if (setup_.datagram()) {
    requests_.drain();
    requests_.forget_unreported();
  } else if (requests_.has_unreported()) {
    // Suppressed requests that had finished must not be reported as flushed. The first real flush tells which they are.
    requests_.chase_last_request(*pair_);
    WorkQueue::Fault fault;
    await_requests([&] { return requests_.outstanding() == 0 || requests_.failed(fault); });
  }
  take_completions();
}

void Endpoint::explain_end(std::optional<DAT_EVENT_NUMBER> event) {
  const char* breakage = std::exchange(breakage_, nullptr);
  const os::Address::Text peer = remote_address_.text();
  if (WorkQueue::Fault fault; find_fault(fault) && fault.cause != nullptr) {
    os::log_error("%s: %s failed on the connection to %s: %s", ia().name(), describe_kind(fault.kind), peer.chars,
                  fault.cause);
  } else if (breakage != nullptr) {
    os::log_error("%s: the connection to %s broke: %s", ia().name(), peer.chars, breakage);
  } else if (event) {
    os::log(os::Topic::connections, "%s: the connection to %s ended with event %#x", ia().name(), peer.chars, *event);
  }
}

void Endpoint::announce(DAT_EVENT_NUMBER number) {
  DAT_EVENT event{};
  event.event_number = number;
  event.event_data.connect_event_data.ep_handle = this;
  if (number == DAT_CONNECTION_EVENT_ESTABLISHED || number == DAT_CONNECTION_EVENT_PEER_REJECTED) {
    StoredPrivateData& data = connection_->private_data();
    event.event_data.connect_event_data = {this, data.size(), data.bytes()};
  }
  setup_.connection_evd->post(event);
}

}  // namespace dapple
