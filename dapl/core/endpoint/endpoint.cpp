#include "dapl/core/endpoint/endpoint.hpp"

#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/srq.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/adapter.hpp"

namespace dapple {
namespace {

constexpr DAT_EP_PARAM_MASK kHandleFields = DAT_EP_FIELD_PZ_HANDLE | DAT_EP_FIELD_RECV_EVD_HANDLE |
                                            DAT_EP_FIELD_REQUEST_EVD_HANDLE | DAT_EP_FIELD_CONNECT_EVD_HANDLE;
constexpr DAT_EP_PARAM_MASK kChangeableFields = kHandleFields | DAT_EP_FIELD_COMM | DAT_EP_FIELD_EP_ATTR_ALL;

DAT_EP_PARAM parameters_with(DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive, DAT_EVD_HANDLE request,
                             DAT_EVD_HANDLE connection) {
  DAT_EP_PARAM parameters{};
  parameters.pz_handle = pz;
  parameters.recv_evd_handle = receive;
  parameters.request_evd_handle = request;
  parameters.connect_evd_handle = connection;
  return parameters;
}

}  // namespace

Endpoint::Endpoint(Adapter& adapter)
    : QueueOwner(adapter, adapter.loop(), Callback<>::to<&Endpoint::review>(this),
                 Received::to<&Endpoint::on_received>(this), Rmr::on_bind_finished),
      requests_(*this, false),
      receives_(*this, true),
      stage_limit_(Callback<>::to<&Endpoint::on_stage_timeout>(this)) {}

Status Endpoint::create(Adapter& adapter, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd, DAT_EVD_HANDLE request_evd,
                        DAT_EVD_HANDLE connection_evd, const DAT_EP_ATTR* attributes, DAT_EP_HANDLE* handle) {
  return build(adapter, nullptr, parameters_with(pz, receive_evd, request_evd, connection_evd), attributes, 6, handle);
}

Status Endpoint::create_with_srq(Adapter& adapter, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
                                 DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connection_evd, DAT_SRQ_HANDLE srq,
                                 const DAT_EP_ATTR* attributes, DAT_EP_HANDLE* handle) {
  Srq* shared = adapter.sibling<Srq>(srq);
  if (shared == nullptr) return Srq::kInvalid;
  return build(adapter, shared, parameters_with(pz, receive_evd, request_evd, connection_evd), attributes, 7, handle);
}

Endpoint* Endpoint::create_tentative(Adapter& adapter) {
  DAT_EP_HANDLE handle = nullptr;
  if (build(adapter, nullptr, DAT_EP_PARAM{}, nullptr, 1, &handle).failed()) return nullptr;
  auto* endpoint = static_cast<Endpoint*>(handle);
  endpoint->state_ = DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING;
  return endpoint;
}

Status Endpoint::build(Adapter& adapter, Srq* srq, const DAT_EP_PARAM& handles, const DAT_EP_ATTR* attributes,
                       int position, DAT_EP_HANDLE* handle) {
  DAT_EP_PARAM parameters = handles;
  if (attributes != nullptr) parameters.ep_attr = *attributes;
  EndpointSetup setup = EndpointSetup::defaults(adapter);
  setup.srq = srq;
  DAPPLE_TRY(setup.change(adapter, kHandleFields | (attributes != nullptr ? DAT_EP_FIELD_EP_ATTR_ALL : 0), parameters,
                          bad_argument(position)));
  if (handle == nullptr) return bad_argument(position + 1);
  Endpoint* endpoint = make<Endpoint>(adapter);
  if (endpoint == nullptr) return kNoMemory;
  DAPPLE_TRY(endpoint->publish_if(endpoint->configure(setup), handle));
  endpoint->arm_soft_watermark(false);
  adapter.count(DCNT_IA_EP_CREATE);
  return kOk;
}

// Gives an endpoint that has begun no connection its queues, or changes nothing.
Status Endpoint::configure(const EndpointSetup& next) {
  WorkQueue::Ring receive_ring;
  WorkQueue::Ring request_ring;
  if (!receive_ring.allocate(next.receive_depth()) || !request_ring.allocate(next.request_depth()) ||
      (next.srq != nullptr && !next.srq->make_room())) {
    return kNoMemory;
  }
  transport::QueuePair* pair = nullptr;
  if (next.pz != nullptr) {
    DAPPLE_TRY(transport::create_queue_pair(next.pz->domain(), next.shape(),
                                            Callback<transport::PairEvent>::to<&Endpoint::on_pair_event>(this), pair));
  }
  const BothQueues locked(*this);
  destroy_unused_pair();
  next.attach();
  setup_.detach();
  setup_ = next;
  pair_ = pair;
  if (pair != nullptr) pair_number_ = transport::number(*pair);
  if (next.srq != nullptr) next.srq->enrol(pair_number_, receives_);
  const transport::Capabilities& limits = adapter().capabilities();
  largest_message_ = next.datagram() ? static_cast<std::uint32_t>(limits.mtu) : limits.message_size;
  receives_.install(std::move(receive_ring), next.receive_evd, next.datagram());
  requests_.install(std::move(request_ring), next.request_evd, next.datagram());
  if (limits.overtakes_reads) requests_.sort_completions();
  receives_.set_gate(WorkQueue::Gate::backlog);
  requests_.set_gate(WorkQueue::Gate::closed);
  return kOk;
}

void Endpoint::take_completions() {
  receives_.drain();
  if (requests_.evd() != receives_.evd()) requests_.drain();
}

void Endpoint::destroy_unused_pair() {
  if (pair_ == nullptr) return;
  transport::destroy(std::exchange(pair_, nullptr));
  if (setup_.srq != nullptr) setup_.srq->dismiss(pair_number_, receives_);
}

bool Endpoint::completes_on(const Object& evd) const {
  return setup_.receive_evd == &evd || setup_.request_evd == &evd;
}

Status Endpoint::query(DAT_EP_PARAM_MASK mask, DAT_EP_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_EP_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  DAPPLE_TRY(catch_up());
  *result = {.ia_handle = adapter().handle(),
             .ep_state = state(),
             .comm = setup_.communicator,
             .local_ia_address_ptr = adapter().address(),
             .local_port_qual = local_qualifier_,
             .remote_ia_address_ptr = &remote_address_.any,
             .remote_port_qual = remote_qualifier_,
             .pz_handle = setup_.pz,
             .recv_evd_handle = setup_.receive_evd,
             .request_evd_handle = setup_.request_evd,
             .connect_evd_handle = setup_.connection_evd,
             .srq_handle = setup_.srq,
             .ep_attr = setup_.attributes};
  return kOk;
}

Status Endpoint::modify(DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM* parameters) {
  DAPPLE_TRY(check_query(mask, kChangeableFields, parameters));
  if (mask == 0) return kOk;
  EndpointSetup next = setup_;
  DAPPLE_TRY(next.change(adapter(), mask, *parameters, bad_argument(3)));
  DAPPLE_TRY(check_change(mask, next));
  DAPPLE_TRY(configure(next));
  if ((mask & DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW) != 0) {
    arm_soft_watermark((mask & DAT_EP_FIELD_EP_ATTR_ALL) != DAT_EP_FIELD_EP_ATTR_ALL);
  }
  return kOk;
}

Status Endpoint::check_change(DAT_EP_PARAM_MASK mask, const EndpointSetup& next) {
  const bool repeats_service_type = (mask & DAT_EP_FIELD_EP_ATTR_ALL) == DAT_EP_FIELD_EP_ATTR_ALL &&
                                    next.attributes.service_type == setup_.attributes.service_type;
  if ((mask & DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE) != 0 && !repeats_service_type) return bad_argument(2);
  if (started_ || state() == DAT_EP_STATE_DISCONNECTED) return wrong_state(state());
  if ((mask & DAT_EP_FIELD_PZ_HANDLE) != 0 && state() != DAT_EP_STATE_UNCONNECTED && !tentative()) {
    return wrong_state(state());
  }
  const os::Guard guard(receives_.lock());
  const bool keeps_receives = next.receive_evd != nullptr && backlog_.size() <= next.receive_depth() &&
                              backlog_.widest() <= next.receive_segments &&
                              next.attributes.recv_completion_flags == setup_.attributes.recv_completion_flags;
  return backlog_.size() == 0 || keeps_receives ? kOk : Status{DAT_INVALID_STATE, DAT_INVALID_STATE_EP_NOTREADY};
}

Status Endpoint::get_status(DAT_EP_STATE* result, DAT_BOOLEAN* receives_idle, DAT_BOOLEAN* requests_idle) {
  take_completions();
  DAPPLE_TRY(catch_up());
  const BothQueues locked(*this);
  if (result != nullptr) *result = state();
  if (receives_idle != nullptr) *receives_idle = held_receives() == 0 ? DAT_TRUE : DAT_FALSE;
  if (requests_idle != nullptr) *requests_idle = requests_.outstanding() == 0 ? DAT_TRUE : DAT_FALSE;
  return kOk;
}

// Under the receive queue's lock.
int Endpoint::held_receives() { return backlog_.size() + receives_.outstanding(); }

Status Endpoint::query_receives(DAT_COUNT* held, DAT_COUNT* span) {
  const os::Guard guard(receives_.lock());
  receives_.drain();
  const DAT_COUNT count = setup_.srq != nullptr && started_ ? DAT_VALUE_UNKNOWN : held_receives();
  if (held != nullptr) *held = count;
  if (span != nullptr) *span = count;
  return kOk;
}

Status Endpoint::set_watermarks(DAT_COUNT soft, DAT_COUNT hard) {
  if (soft < 0 && soft != DAT_WATERMARK_INFINITE) return bad_argument(2);
  if (hard < 0 && hard != DAT_WATERMARK_INFINITE) return bad_argument(3);
  {
    const os::Guard guard(receives_.lock());
    setup_.attributes.srq_soft_hw = soft;
    soft_watermark_ = static_cast<std::uint32_t>(soft);
    hard_watermark_ = static_cast<std::uint32_t>(hard);
    passed_ &= ~unsigned{kHardWatermark};
    if (receives_.gate() == WorkQueue::Gate::open) open_receives();
    receives_.drain();
    note_held(held_receives());
  }
  return catch_up();
}

// Programs clear their attributes and never set this one, so among the others a zero means none.
void Endpoint::arm_soft_watermark(bool zero_counts) {
  const DAT_COUNT watermark = setup_.attributes.srq_soft_hw;
  const os::Guard guard(receives_.lock());
  soft_watermark_ =
      watermark > 0 || (watermark == 0 && zero_counts) ? static_cast<std::uint32_t>(watermark) : UINT32_MAX;
  note_held(held_receives());
}

// Under the receive queue's lock.
void Endpoint::open_receives() {
  const bool out_of_reach =
      std::min(soft_watermark_.load(), hard_watermark_.load()) >= static_cast<std::uint32_t>(setup_.receive_depth());
  receives_.set_gate(WorkQueue::Gate::open,
                     out_of_reach && setup_.srq == nullptr && !setup_.datagram() ? UINT32_MAX : 0);
}

void Endpoint::note_held(int held) {
  const auto count = static_cast<std::uint32_t>(held);
  unsigned passed = count > hard_watermark_ ? unsigned{kHardWatermark} : 0;
  if (count > soft_watermark_) {
    soft_watermark_ = UINT32_MAX;
    passed |= kSoftWatermark;
  }
  if (passed == 0) return;
  passed_ |= passed;
  ask_for_review();
}

std::uint64_t Endpoint::read_counter(int counter, bool reset) {
  const BothQueues locked(*this);
  std::optional<Evd::Locked> completions;
  if (setup_.receive_evd != nullptr) completions.emplace(*setup_.receive_evd);
  counters_[DCNT_EP_RECV] += std::exchange(receives_.plain_count, 0);
  counters_[DCNT_EP_RECV_DATA] += std::exchange(receives_.plain_bytes, 0);
  return reset ? std::exchange(counters_[counter], 0) : counters_[counter];
}

Status Endpoint::free() {
  DAPPLE_TRY(step(state(), Input::free).status);
  destroy();
  return kOk;
}

void Endpoint::destroy() {
  withdraw();
  (void)apply(Input::free);
  await_teardown();
  peers_.clear();
  {
    const BothQueues locked(*this);
    receives_.install({}, nullptr, false);
    requests_.install({}, nullptr, false);
    std::exchange(setup_, {}).detach();
  }
  review_.cancel();
  connection_.reset();
  adapter().count(DCNT_IA_EP_FREE);
  recycle();
}

}  // namespace dapple
