// Posting. A post of one segment with no flags on an open queue takes a short path; all else is posted in full.
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/segment_list.hpp"
#include "dapl/core/object/adapter.hpp"

namespace dapple {
namespace {

using transport::Opcode;
using transport::Request;
using Gate = WorkQueue::Gate;

constexpr Status kQueueFull{DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_CREDITS};

struct Traits {
  std::uint16_t kind;
  DAT_EP_COUNTERS counter;
  bool atomic;  // These have no counter of bytes; that of the others follows their own.
  bool remote;
};

constexpr Traits traits_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::write:
      return {DAT_DTO_RDMA_WRITE, DCNT_EP_POST_WRITE, false, true};
    case Opcode::write_immediate:
      return {DAT_IB_DTO_RDMA_WRITE_IMMED, DCNT_EP_POST_WRITE_IMM, false, true};
    case Opcode::read:
      return {DAT_DTO_RDMA_READ, DCNT_EP_POST_READ, false, true};
    case Opcode::fetch_add:
      return {DAT_IB_DTO_FETCH_ADD, DCNT_EP_POST_FETCH_ADD, true, true};
    case Opcode::compare_swap:
      return {DAT_IB_DTO_CMP_SWAP, DCNT_EP_POST_CMP_SWAP, true, true};
    case Opcode::send_datagram:
      return {DAT_IB_DTO_SEND_UD, DCNT_EP_POST_SEND_UD, false, false};
    default:
      return {DAT_DTO_SEND, DCNT_EP_POST_SEND, false, false};
  }
}

bool is_plain(DAT_COUNT count, unsigned flags) { return ((static_cast<unsigned>(count) - 1) | flags) == 0; }

bool flags_allowed(unsigned flags, unsigned configured) {
  return (flags & ~kCompletionFlags) == 0 && (flags & ~configured & DAT_COMPLETION_UNSIGNALLED_FLAG) == 0;
}

// Whether a post that the transport failed with `status` stays in its queue, to be flushed.
bool is_kept(WorkQueue& queue, Status status) {
  if (status.code() != transport::kPairHasStopped.code()) return false;
  queue.keep_refused();
  return true;
}

// Gives `request` its segments, length and remote memory.
Status address(Request& request, const SegmentList& list, const DAT_RMR_TRIPLET* remote, std::uint32_t largest) {
  const Traits traits = traits_of(request.opcode);
  if (list.length() > largest) return DAT_LENGTH_ERROR;
  request.segments = list.view();
  request.length = static_cast<std::uint32_t>(list.length());
  if (traits.atomic && (list.view().size() != 1 || request.length != sizeof request.operand)) return DAT_LENGTH_ERROR;
  if (!traits.remote || request.length == 0) return kOk;
  if (remote == nullptr || (traits.atomic && remote->virtual_address % sizeof request.operand != 0))
    return bad_argument(5);
  // The remote length bounds nothing: existing programs leave it short, and the key's range protects the peer.
  request.remote_address = remote->virtual_address;
  request.remote_key = remote->rmr_context;
  return kOk;
}

}  // namespace

DAT_RETURN Endpoint::post_send(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                               DAT_COMPLETION_FLAGS flags) {
  return post_plainly<Opcode::send>(count, segments, cookie, nullptr, flags);
}

DAT_RETURN Endpoint::post_write(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags) {
  return post_plainly<Opcode::write>(count, segments, cookie, remote, flags);
}

DAT_RETURN Endpoint::post_read(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                               const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags) {
  return post_plainly<Opcode::read>(count, segments, cookie, remote, flags);
}

Status Endpoint::post_send_with_invalidate(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                           DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate, DAT_RMR_CONTEXT key) {
  Request request{.opcode = invalidate == DAT_FALSE ? Opcode::send : Opcode::send_invalidate, .remote_key = key};
  return post_request(request, count, segments, cookie, nullptr, flags);
}

Status Endpoint::post_read_to_rmr(const DAT_RMR_TRIPLET* target, DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote,
                                  DAT_COMPLETION_FLAGS flags) {
  if (target == nullptr) return bad_argument(2);
  DAPPLE_TRY(check_request(Opcode::read, flags));
  DAT_LMR_TRIPLET segment{};
  if (target->segment_length != 0) DAPPLE_TRY(Rmr::resolve(*setup_.pz, *target, segment));
  Request request{.opcode = Opcode::read};
  return post_request(request, 1, &segment, cookie, remote, flags);
}

template <Opcode opcode>
DAT_RETURN Endpoint::post_plainly(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                  const DAT_RMR_TRIPLET* remote, unsigned flags) {
  constexpr Traits kTraits = traits_of(opcode);
  if (!is_plain(count, flags) || !requests_.lock().try_lock()) [[unlikely]] {
    return post_in_full<opcode>(count, segments, cookie, remote, flags);
  }
  const std::uint32_t length = segments != nullptr ? segments->segment_length : 0;
  const bool fits = requests_.takes_plainly(length) && (!kTraits.remote || remote != nullptr);
  Operation* place = fits ? requests_.try_push() : nullptr;
  if (place == nullptr) [[unlikely]] {
    requests_.lock().unlock();
    return post_in_full<opcode>(count, segments, cookie, remote, flags);
  }
  Operation& operation = *place;
  operation.cookie = cookie;
  operation.length = length;
  operation.kind = kTraits.kind;
  operation.treatment = 0;
  Request request{.opcode = opcode,
                  .flags = Request::kSignalled,
                  .id = operation.id(),
                  .segments = {segments, 1},
                  .length = length};
  if constexpr (kTraits.remote) {
    request.remote_address = remote->virtual_address;
    request.remote_key = remote->rmr_context;
  }
  if (const Status status = submit(request); status.failed()) [[unlikely]] {
    return refuse_request_and_unlock(opcode, status);
  }
  requests_.lock().unlock();
  return DAT_SUCCESS;
}

DAT_RETURN Endpoint::refuse_request_and_unlock(Opcode opcode, Status status) {
  status = on_request_refused(opcode, status);
  requests_.lock().unlock();
  return status.code();
}

// Everything is done before the driver's call, and undone if that fails, so that nothing has to be kept across it.
Status Endpoint::submit(const Request& request) {
  const Traits traits = traits_of(request.opcode);
  ++counters_[traits.counter];
  if (!traits.atomic) counters_[traits.counter + 1] += request.length;
  return transport::post_request(*pair_, request);
}

Status Endpoint::on_request_refused(Opcode opcode, Status status) {
  if (is_kept(requests_, status)) return kOk;
  const Traits traits = traits_of(opcode);
  const Operation& refused = requests_.pop();
  --counters_[traits.counter];
  if (!traits.atomic) counters_[traits.counter + 1] -= refused.length;
  return status;
}

template <Opcode opcode>
DAT_RETURN Endpoint::post_in_full(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                  const DAT_RMR_TRIPLET* remote, unsigned flags) {
  Request request{.opcode = opcode};
  return post_request(request, count, segments, cookie, remote, flags).code();
}

Status Endpoint::check_request(Opcode opcode, unsigned flags) const {
  const transport::Capabilities& device = adapter().capabilities();
  const bool absent = (traits_of(opcode).atomic && !device.atomics) ||
                      (opcode == Opcode::write_immediate && !device.immediate) ||
                      (opcode == Opcode::send_invalidate && !device.pair_windows);
  if (absent || (opcode == Opcode::send_datagram) != setup_.datagram()) return kNotSupported;
  if (!flags_allowed(flags, setup_.attributes.request_completion_flags))
    return bad_argument(traits_of(opcode).remote ? 6 : 5);
  if (requests_.gate() == Gate::closed) return wrong_state(state());
  return requests_.evd() == nullptr ? Status{DAT_INVALID_STATE, DAT_INVALID_STATE_EP_EVD_REQUEST} : kOk;
}

Status Endpoint::post_request(Request& request, DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                              const DAT_RMR_TRIPLET* remote, unsigned flags) {
  const Traits traits = traits_of(request.opcode);
  const bool reading = request.opcode == Opcode::read;
  const os::Guard guard(requests_.lock());
  DAPPLE_TRY(check_request(request.opcode, flags));
  const std::uint64_t most_bytes = traits.atomic ? sizeof request.operand : UINT64_MAX;
  const int most_segments =
      reading ? std::min(setup_.request_segments, adapter().capabilities().read_segments) : setup_.request_segments;
  SegmentList list;
  DAPPLE_TRY(list.gather(count, segments, most_segments, most_bytes));
  DAPPLE_TRY(address(request, list, remote, largest_message_));

  Operation operation{this,           cookie,      &requests_,
                      request.length, traits.kind, Operation::treatment_for(traits.kind, flags)};
  if (requests_.is_over()) return requests_.flush_in_turn(operation) ? kOk : kQueueFull;
  if (requests_.still_full()) return kQueueFull;
  if ((flags & DAT_COMPLETION_SUPPRESS_FLAG) == 0 || (reading && adapter().capabilities().overtakes_reads) ||
      requests_.due_for_report()) {
    request.flags |= Request::kSignalled;
  } else {
    operation.treatment |= Operation::kUnreported;
  }
  if ((flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG) != 0) request.flags |= Request::kSolicited;
  if ((flags & (DAT_COMPLETION_BARRIER_FENCE_FLAG | DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG)) != 0) {
    request.flags |= Request::kFence;
  }
  request.id = (requests_.push() = operation).id();
  const Status status = submit(request);
  return status.ok() ? kOk : on_request_refused(request.opcode, status);
}

Status Endpoint::check_bind(const Pz& pz, unsigned flags) {
  DAPPLE_TRY(check_request(Opcode::write, flags));
  return setup_.pz == &pz ? kOk : DAT_PROTECTION_VIOLATION;
}

Status Endpoint::post_bind(Rmr& rmr, transport::Window* window, const transport::Binding& binding,
                           DAT_RMR_COOKIE cookie, unsigned flags, DAT_RMR_CONTEXT& key) {
  const Operation operation{&rmr, cookie,          &requests_,
                            0,    DAT_DTO_BIND_MW, Operation::treatment_for(DAT_DTO_BIND_MW, flags)};
  const os::Guard guard(requests_.lock());
  if (requests_.is_over()) return requests_.flush_in_turn(operation) ? kOk : kQueueFull;
  if (requests_.still_full()) return kQueueFull;
  const std::uint64_t id = (requests_.push() = operation).id();
  const Status status =
      window != nullptr
          ? transport::post_bind(*pair_, id, *window, binding, key)
          : transport::post_request(*pair_, {.opcode = Opcode::write, .flags = Request::kSignalled, .id = id});
  if (status.ok() || is_kept(requests_, status)) return kOk;
  requests_.pop();
  return status;
}

DAT_RETURN Endpoint::post_receive(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                  DAT_COMPLETION_FLAGS flags) {
  if (!is_plain(count, flags) || !receives_.lock().try_lock()) [[unlikely]] {
    return post_receive_in_full(count, segments, cookie, flags);
  }
  const std::uint32_t length = segments != nullptr ? segments->segment_length : 0;
  Operation* place = receives_.takes_plainly(length) ? receives_.try_push() : nullptr;
  if (place == nullptr) [[unlikely]] {
    receives_.lock().unlock();
    return post_receive_in_full(count, segments, cookie, flags);
  }
  Operation& operation = *place;
  operation.cookie = cookie;
  last_plain_receive_ = length;
  operation.kind = DAT_DTO_RECEIVE;
  operation.treatment = 0;
  ++counters_[DCNT_EP_POST_RECV];
  counters_[DCNT_EP_POST_RECV_DATA] += length;
  if (const Status status = transport::post_receive(*pair_, operation.id(), {segments, 1}); status.failed())
      [[unlikely]] {
    return refuse_receive_and_unlock(status);
  }
  receives_.lock().unlock();
  return DAT_SUCCESS;
}

DAT_RETURN Endpoint::refuse_receive_and_unlock(Status status) {
  if (is_kept(receives_, status)) {
    status = kOk;
  } else {
    receives_.pop();
    --counters_[DCNT_EP_POST_RECV];
    counters_[DCNT_EP_POST_RECV_DATA] -= last_plain_receive_;
  }
  receives_.lock().unlock();
  return status.code();
}

DAT_RETURN Endpoint::post_receive_in_full(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                          unsigned flags) {
  return take_receive(count, segments, cookie, flags).code();
}

Status Endpoint::take_receive(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie, unsigned flags) {
  const os::Guard guard(receives_.lock());
  if (setup_.srq != nullptr) return {DAT_INVALID_STATE, DAT_INVALID_STATE_SRQ_IN_USE};
  if (receives_.evd() == nullptr) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_EVD_RECV};
  if (!flags_allowed(flags, setup_.attributes.recv_completion_flags)) return bad_argument(5);
  SegmentList list;
  DAPPLE_TRY(list.gather(count, segments, setup_.receive_segments));
  if (receives_.gate() == Gate::backlog) {
    if (backlog_.size() >= setup_.receive_depth()) return kQueueFull;
    if (!backlog_.add(list.view(), cookie, flags)) return kNoMemory;
  } else {
    DAPPLE_TRY(place_receive(list.view(), cookie, flags));
  }
  ++counters_[DCNT_EP_POST_RECV];
  counters_[DCNT_EP_POST_RECV_DATA] += list.length();
  if (static_cast<std::uint32_t>(held_receives()) > std::min(soft_watermark_.load(), hard_watermark_.load())) {
    receives_.drain();
    note_held(held_receives());
  }
  return kOk;
}

Status Endpoint::place_receive(transport::Segments segments, DAT_DTO_COOKIE cookie, unsigned flags) {
  if (receives_.is_over())
    return receives_.flush_in_turn(receives_.receive_operation(cookie, flags)) ? kOk : kQueueFull;
  if (receives_.still_full()) return kQueueFull;
  const Operation& operation = receives_.push() = receives_.receive_operation(cookie, flags);
  const Status status = transport::post_receive(*pair_, operation.id(), segments);
  if (status.ok() || is_kept(receives_, status)) return kOk;
  receives_.pop();
  return status;
}

// The consumer was told that these were posted, so those that the transport refuses are left for the flush.
void Endpoint::replay_backlog() {
  backlog_.replay([&](transport::Segments segments, DAT_DTO_COOKIE cookie, unsigned flags) {
    if (place_receive(segments, cookie, flags).ok()) return;
    breakage_ = "the device refused the receives that were waiting for it";
    receives_.stop_posting();
    (void)place_receive(segments, cookie, flags);
  });
}

void Endpoint::on_received(const DAT_DTO_COMPLETION_EVENT_DATA& receive) {
  if (setup_.srq != nullptr) note_held(1);
  DAT_EP_COUNTERS counter = DCNT_EP_RECV;
  switch (unsigned{receive.operation}) {
    case DAT_IB_DTO_RECV_IMMED:
      counter = DCNT_EP_RECV_RDMA_IMM;
      break;
    case DAT_IB_DTO_RECV_MSG_IMMED:
      counter = DCNT_EP_RECV_IMM;
      break;
    case DAT_IB_DTO_RECV_UD:
    case DAT_IB_DTO_RECV_UD_IMMED:
      counter = DCNT_EP_RECV_UD;
      break;
    case DAT_DTO_RECEIVE_WITH_INVALIDATE: {
      const os::Guard guard(adapter().memory_lock());
      for (Rmr& rmr : rmrs_) rmr.on_invalidated(receive.rmr_context);
      break;
    }
    default:
      break;
  }
  ++counters_[counter];
  counters_[counter + 1] += receive.transfered_length;
}

}  // namespace dapple
