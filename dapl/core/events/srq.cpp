#include "dapl/core/events/srq.hpp"

#include <algorithm>

#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/segment_list.hpp"
#include "dapl/core/events/work_queue.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/control.hpp"

namespace dapple {

Srq::Srq(Pz& pz, int segments) : Object(pz.adapter(), kType), pz_(pz), segments_(segments) {}

Status Srq::create(Adapter& adapter, DAT_PZ_HANDLE pz_handle, DAT_SRQ_ATTR* attributes, DAT_SRQ_HANDLE* handle) {
  Pz* pz = adapter.sibling<Pz>(pz_handle);
  if (pz == nullptr) return Pz::kInvalid;
  const transport::Capabilities& limits = adapter.capabilities();
  if (limits.shared_queues == 0) return kNotSupported;
  if (attributes == nullptr || attributes->max_recv_dtos < 1 || attributes->max_recv_dtos > limits.shared_depth ||
      attributes->max_recv_iov < 0 || attributes->max_recv_iov > limits.shared_segments ||
      attributes->low_watermark < 0 || attributes->low_watermark > attributes->max_recv_dtos) {
    return bad_argument(3);
  }
  if (handle == nullptr) return bad_argument(4);
  Srq* srq = make<Srq>(*pz, std::max(attributes->max_recv_iov, 1));
  if (srq == nullptr) return kNoMemory;
  const Status opened = srq->open(*attributes);
  if (opened.failed()) srq->release_resources();
  DAPPLE_TRY(srq->publish_if(opened, handle));
  pz->add_user();
  adapter.count(DCNT_IA_SRQ_CREATE);
  return kOk;
}

Status Srq::open(const DAT_SRQ_ATTR& attributes) {
  DAPPLE_TRY(add_operations(attributes.max_recv_dtos));
  depth_ = capacity_ = attributes.max_recv_dtos;
  DAPPLE_TRY(
      transport::create_shared_queue(pz_.domain(), depth_, segments_, Callback<>::to<&Srq::on_low>(this), queue_));
  // A new queue is empty, so this watermark waits for a buffer to be taken.
  low_watermark_ = attributes.low_watermark;
  return low_watermark_ == 0 ? kOk : transport::set_limit(*queue_, low_watermark_);
}

// The transport holds the addresses of operations, so a pool never moves.
Status Srq::add_operations(int capacity) {
  std::size_t have = 0;
  for (const os::Array<Operation>& pool : pools_) have += pool.size();
  if (have >= static_cast<std::size_t>(capacity)) return kOk;
  os::Array<Operation> pool;
  if (!pool.resize(static_cast<std::size_t>(capacity) - have) || !pools_.push_back(std::move(pool))) return kNoMemory;
  for (Operation& operation : pools_.back()) {
    operation = {this, {.as_ptr = spare_}, nullptr, 0, DAT_DTO_RECEIVE, Operation::kSpecial};
    spare_ = &operation;
  }
  return kOk;
}

int Srq::available() {
  for (const Member& member : members_) member.receives->drain();
  const os::Guard guard(lock_);
  return posted_;
}

Status Srq::query(DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_SRQ_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  const int buffers = available();
  int not_dequeued = 0;
  for (const Member& member : members_) {
    Evd& evd = *member.receives->evd();
    const Evd::Locked locked(evd);
    for (std::uint32_t i = 0; i < evd.events().size(); ++i)
      not_dequeued += is_receive_on(evd.events()[i], member.receives->endpoint());
  }
  *result = {.ia_handle = adapter().handle(),
             .srq_state = adapter().device_lost() ? DAT_SRQ_STATE_ERROR : DAT_SRQ_STATE_OPERATIONAL,
             .pz_handle = &pz_,
             .max_recv_dtos = depth_,
             .max_recv_iov = segments_,
             .low_watermark = low_watermark_,
             .available_dto_count = buffers,
             .outstanding_dto_count = buffers + not_dequeued};
  return kOk;
}

Status Srq::resize(DAT_COUNT depth) {
  if (depth < 1 || depth > adapter().capabilities().shared_depth) return bad_argument(2);
  (void)available();
  const os::Guard guard(lock_);
  if (depth < posted_ || depth < low_watermark_) return {DAT_INVALID_STATE, DAT_INVALID_STATE_SRQ_IN_USE};
  if (depth > capacity_) {
    if (!adapter().capabilities().shared_resize) return kNotSupported;
    DAPPLE_TRY(add_operations(depth));
    DAPPLE_TRY(transport::grow(*queue_, depth));
    capacity_ = depth;
  }
  depth_ = depth;
  return kOk;
}

Status Srq::set_low_watermark(DAT_COUNT watermark) {
  if (watermark < 0 || watermark > depth_) return bad_argument(2);
  const bool already_low = available() < watermark;
  {
    const os::Guard guard(lock_);
    DAPPLE_TRY(transport::set_limit(*queue_, already_low ? 0 : watermark));
  }
  low_watermark_ = watermark;
  if (already_low) on_low();
  return kOk;
}

void Srq::on_low() {
  if (std::exchange(low_watermark_, DAT_SRQ_LW_DEFAULT) == DAT_SRQ_LW_DEFAULT) return;
  adapter().post_async(DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR, this, DAT_SRQ_LOW_WATERMARK_EVENT);
}

Status Srq::post(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie) {
  SegmentList list;
  DAPPLE_TRY(list.gather(count, segments, segments_));
  const Status status = post_now(list.view(), cookie);
  if (!status.is(DAT_INSUFFICIENT_RESOURCES)) return status;
  // Some buffers may have completed unseen.
  return under_control(this, kInvalid, [&] {
    (void)available();
    return post_now(list.view(), cookie);
  });
}

Status Srq::post_now(transport::Segments segments, DAT_DTO_COOKIE cookie) {
  const os::Guard guard(lock_);
  if (posted_ >= depth_) return {DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_SRQ};
  DAPPLE_TRY(transport::post_receive(*queue_, spare_->id(), segments));
  spare_ = static_cast<Operation*>(std::exchange(spare_->cookie, cookie).as_ptr);
  ++posted_;
  return kOk;
}

void Srq::complete(Operation& operation, const transport::Completion& completion) {
  lock_.lock();
  const DAT_DTO_COOKIE cookie = std::exchange(operation.cookie, {.as_ptr = spare_});
  spare_ = &operation;
  --posted_;
  // An endpoint stays enrolled until the transport holds no completion of its.
  WorkQueue* receives = position_of(completion.queue_pair)->receives;
  lock_.unlock();
  receives->complete_shared(cookie, completion);
}

Srq::Member* Srq::position_of(std::uint32_t queue_pair) {
  return std::partition_point(members_.begin(), members_.end(),
                              [&](const Member& member) { return member.queue_pair < queue_pair; });
}

bool Srq::make_room() {
  const os::Guard guard(lock_);
  if (!members_.push_back({})) return false;
  members_.pop_back();
  return true;
}

void Srq::enrol(std::uint32_t queue_pair, WorkQueue& receives) {
  const os::Guard guard(lock_);
  Member* position = position_of(queue_pair);
  (void)members_.push_back({queue_pair, &receives});
  std::rotate(position, members_.end() - 1, members_.end());
}

// The device may have given the number to a new pair already.
void Srq::dismiss(std::uint32_t queue_pair, const WorkQueue& receives) {
  const os::Guard guard(lock_);
  members_.erase(std::find_if(position_of(queue_pair), members_.end(),
                              [&](const Member& member) { return member.receives == &receives; }));
}

Status Srq::free() {
  if (users_ != 0) return {DAT_INVALID_STATE, DAT_INVALID_STATE_SRQ_IN_USE};
  destroy();
  return kOk;
}

void Srq::destroy() {
  withdraw();
  release_resources();
  pz_.remove_user();
  adapter().count(DCNT_IA_SRQ_FREE);
  recycle();
}

void Srq::release_resources() {
  {
    const os::Guard guard(lock_);
    depth_ = 0;
    pools_ = {};
    members_ = {};
  }
  if (queue_ != nullptr) transport::destroy(queue_);
}

}  // namespace dapple
