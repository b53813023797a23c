#include "dapl/core/events/work_queue.hpp"

#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/endpoint/rmr.hpp"
#include "dapl/core/events/evd.hpp"

namespace dapple {

void WorkQueue::install(Ring ring, Evd* evd) {
  ring_ = std::move(ring);
  for (Operation& operation : ring_) {
    operation.subject = &owner_;
    operation.queue = this;
    operation.kind = DAT_DTO_RECEIVE;
  }
  tail_ = begin_ = ring_.begin();
  end_ = ring_.end();
  head_.store(ring_.empty() ? nullptr : before(tail_));
  evd_ = evd;
  marker_ = {.subject = nullptr, .cookie = {}, .queue = this, .length = 0, .kind = 0, .treatment = Operation::kSpecial};
  diversions_ = kHolding;
  suppressed_run_ = 0;
  fault_ = {};
}

bool WorkQueue::still_full() {
  if (!full()) return false;
  const Evd::Locked locked(*evd_);
  // A consumer that never dequeues must meet a full queue, not fill memory with events.
  if (evd_->events().size() < evd_->length()) evd_->absorb();
  return full();
}

Operation& WorkQueue::pop() {
  tail_ = before(tail_);
  tail_->subject = &owner_;
  return *tail_;
}

bool WorkQueue::due_for_report() {
  if (2 * ++suppressed_run_ < end_ - begin_ - 1) return false;
  suppressed_run_ = 0;
  return true;
}

int WorkQueue::outstanding() const {
  if (ring_.empty()) return 0;
  const auto distance = tail_ - head_.load(std::memory_order_acquire) - 1;
  return static_cast<int>(distance < 0 ? distance + (end_ - begin_) : distance);
}

void WorkQueue::chase_last_request(transport::QueuePair& pair) {
  if (outstanding() == 0 || marker_.subject != nullptr) return;
  Operation* last = before(tail_);
  if ((last->treatment & Operation::kUnreported) == 0) return;
  marker_.subject = last;
  const transport::Request nothing{
      .opcode = transport::Opcode::write, .flags = transport::Request::kSignalled, .id = marker_.id()};
  if (transport::post_request(pair, nothing).ok()) return;
  const Evd::Locked locked(*evd_);
  fail(marker_, {DAT_DTO_ERR_FLUSHED, nullptr});
}

bool WorkQueue::has_unreported() const {
  if (outstanding() == 0) return false;
  for (Operation* operation = after(head_.load()); operation != tail_; operation = after(operation)) {
    if ((operation->treatment & Operation::kUnreported) != 0) return true;
  }
  return false;
}

void WorkQueue::forget_unreported() {
  if (outstanding() == 0) return;
  const Evd::Locked locked(*evd_);
  while (outstanding() != 0 && (after(head_.load())->treatment & Operation::kUnreported) != 0)
    head_ = after(head_.load());
}

void WorkQueue::report_when_empty() {
  const Evd::Locked locked(*evd_);
  diversions_ |= kEmptying;
}

void WorkQueue::complete(Operation& operation, const transport::Completion& completion) {
  if ((diversions_ & kFailed) != 0) return;
  const bool marker = &operation == &marker_;
  if (marker) head_.store(static_cast<Operation*>(marker_.subject), std::memory_order_release);

  if (completion.status == 0) {
    if (!marker) {
      succeed(operation, completion);
      vacate(operation, true);
    }
    if ((diversions_ & kEmptying) != 0) owner_.ask_for_attention();
    return;
  }
  const transport::Failure failure = transport::explain(completion.status);
  fail(operation, failure);
  if (marker) return;
  if (failure.status == DAT_DTO_ERR_FLUSHED) {
    head_.store(before(&operation), std::memory_order_release);
  } else {
    deliver(completion_event(operation, failure.status, nullptr), true);
    vacate(operation, false);
  }
}

void WorkQueue::complete_shared(const Operation& operation, const transport::Completion& completion) {
  if (completion.status == 0) return succeed(operation, completion);
  const transport::Failure failure = transport::explain(completion.status);
  deliver(completion_event(operation, failure.status, nullptr), true);
  if ((diversions_ & kFailed) == 0) fail(operation, failure);
}

void WorkQueue::succeed(const Operation& operation, const transport::Completion& completion) {
  if ((operation.treatment & Operation::kSuppressed) != 0) return;
  const bool receive = received_mask_ != 0;
  const DAT_EVENT event = completion_event(operation, DAT_DTO_SUCCESS, receive ? &completion : nullptr);
  if (receive) owner_.on_received(event.event_data.dto_completion_event_data);
  deliver(event, (operation.treatment & Operation::kUnsignalled) == 0);
}

void WorkQueue::fail(const Operation& operation, const transport::Failure& failure) {
  diversions_ |= kFailed;
  if (failure.status != DAT_DTO_ERR_FLUSHED && &operation != &marker_) fault_ = {operation.kind, failure.cause};
  owner_.ask_for_attention();
}

void WorkQueue::deliver(const DAT_EVENT& event, bool waking) {
  // Out of order is better than lost.
  if ((diversions_ & kHolding) == 0 || !held_.push(event)) evd_->push(event, waking);
}

void WorkQueue::vacate(Operation& operation, bool succeeded) {
  if (operation.kind == DAT_DTO_BIND_MW) {
    static_cast<Rmr*>(std::exchange(operation.subject, &owner_))->on_bind_finished(succeeded);
  }
  head_.store(&operation, std::memory_order_release);
}

void WorkQueue::flush() {
  if (outstanding() == 0) return;
  const Evd::Locked locked(*evd_);
  for (Operation* operation = after(head_.load()); operation != tail_; operation = after(operation)) {
    evd_->push(completion_event(*operation, DAT_DTO_ERR_FLUSHED, nullptr), true);
    vacate(*operation, false);
  }
}

void WorkQueue::flush(const Operation& operation) {
  const Evd::Locked locked(*evd_);
  evd_->push(completion_event(operation, DAT_DTO_ERR_FLUSHED, nullptr), true);
}

void WorkQueue::drain() {
  if (evd_ != nullptr) evd_->drain();
}

void WorkQueue::release_held() {
  if (evd_ == nullptr) return;
  const Evd::Locked locked(*evd_);
  diversions_ &= static_cast<std::uint8_t>(~kHolding);
  for (std::uint32_t i = 0; i < held_.size(); ++i) evd_->push(held_[i], true);
  held_.release();
}

bool WorkQueue::failed(Fault& fault) {
  if (evd_ == nullptr) return false;
  const Evd::Locked locked(*evd_);
  if (fault_.cause != nullptr) fault = fault_;
  return (diversions_ & kFailed) != 0;
}

}  // namespace dapple
