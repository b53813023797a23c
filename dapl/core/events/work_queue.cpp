#include "dapl/core/events/work_queue.hpp"

#include <memory>

#include "dapl/core/events/evd.hpp"

namespace dapple {
namespace {

bool is_unfinished_read(const Operation& operation) {
  return operation.kind == DAT_DTO_RDMA_READ && (operation.treatment & Operation::kEarly) == 0;
}

}  // namespace

bool WorkQueue::Ring::allocate(int depth) {
  size = static_cast<std::size_t>(depth) + 1;
  first.reset(static_cast<Operation*>(os::allocate(size * sizeof(Operation))));
  return first != nullptr;
}

void WorkQueue::install(Ring ring, Evd* evd, bool datagram) {
  std::uninitialized_fill_n(ring.first.get(), ring.size, Operation{&owner_, {}, this, 0, DAT_DTO_RECEIVE, 0});
  begin_ = std::move(ring.first);
  limit_ = tail_ = begin_.get();
  end_ = tail_ + ring.size;
  head_.store(begin_ == nullptr ? nullptr : before(tail_));
  evd_ = evd;
  receive_kind_ = datagram ? std::uint16_t{DAT_IB_DTO_RECV_UD} : std::uint16_t{DAT_DTO_RECEIVE};
  last_posted_ = last_completed_ = nullptr;
  probe_ = {.subject = nullptr, .cookie = {}, .queue = this, .length = 0, .kind = 0, .treatment = Operation::kSpecial};
  diversions_ = kHolding;
  suppressed_run_ = early_count_ = 0;
  fault_cause_ = nullptr;
}

bool WorkQueue::still_full() {
  if (!full()) return false;
  const Evd::Locked locked(*evd_);
  // A consumer that never dequeues must meet a full queue, not fill memory with events.
  if (evd_->events().size() < evd_->length()) evd_->absorb();
  return full();
}

Operation& WorkQueue::pop() {
  limit_ = tail_ = before(tail_);
  tail_->subject = &owner_;
  return *tail_;
}

void WorkQueue::keep_refused() {
  set_gate(Gate::ending);
  const Evd::Locked locked(*evd_);
  // A device that refuses posts has flushed all that it took, or is about to.
  if (outstanding() > 1) await_completion_of(before(before(tail_)));
  diversions_ |= kEnding | kRefused;
  owner_.ask_for_review();
}

bool WorkQueue::due_for_report() {
  if (2 * ++suppressed_run_ < end_ - begin_.get() - 1) return false;
  suppressed_run_ = 0;
  return true;
}

int WorkQueue::outstanding() const {
  if (begin_ == nullptr) return 0;
  const auto distance = tail_ - head_.load(std::memory_order_acquire) - 1;
  return static_cast<int>(distance < 0 ? distance + (end_ - begin_.get()) : distance);
}

void WorkQueue::probe_last_request(transport::QueuePair& pair) {
  if (outstanding() == 0 || probe_.subject != nullptr) return;
  Operation* last = before(tail_);
  if ((last->treatment & Operation::kUnreported) == 0) return;
  probe_.subject = last;
  const transport::Request nothing{
      .opcode = transport::Opcode::write, .flags = transport::Request::kSignalled, .id = probe_.id()};
  if (transport::post_request(pair, nothing).ok()) return;
  const Evd::Locked locked(*evd_);
  last_completed_ = &probe_;
  fail(probe_, {DAT_DTO_ERR_FLUSHED, nullptr});
}

void WorkQueue::forget_unreported() {
  if (outstanding() == 0) return;
  const Evd::Locked locked(*evd_);
  while (outstanding() != 0 && (after(head_.load())->treatment & Operation::kUnreported) != 0)
    head_ = after(head_.load());
}

void WorkQueue::stop_posting() {
  if (gate_ == Gate::ending) return;
  set_gate(Gate::ending);
  if (evd_ == nullptr) return;
  const Evd::Locked locked(*evd_);
  diversions_ |= kEnding;
  if (probe_.subject != nullptr) {
    last_posted_ = &probe_;
  } else if (outstanding() != 0) {
    await_completion_of(before(tail_));
  }
}

void WorkQueue::await_completion_of(const Operation* last) {
  last_posted_ = last;
  // The short path keeps no record, so unless the queue has failed, the one there is may be of an earlier lap.
  if ((diversions_ & kFailed) == 0) last_completed_ = nullptr;
}

bool WorkQueue::device_holds_work() {
  if (evd_ == nullptr) return false;
  const Evd::Locked locked(*evd_);
  return last_posted_ != nullptr && last_posted_ != last_completed_ && last_posted_ != head_.load();
}

void WorkQueue::follow() {
  if (evd_ == nullptr || followed_) return;
  {
    const Evd::Locked locked(*evd_);
    diversions_ |= kFollowed;
  }
  followed_ = evd_->watch().ok();
}

void WorkQueue::unfollow() {
  if (std::exchange(followed_, false)) evd_->unwatch();
}

Operation WorkQueue::receive_operation(DAT_DTO_COOKIE cookie, unsigned flags) {
  return {&owner_, cookie,        this,
          0,       receive_kind_, Operation::treatment_for(receive_kind_, flags & DAT_COMPLETION_UNSIGNALLED_FLAG)};
}

void WorkQueue::complete(Operation& operation, const transport::Completion& completion) {
  last_completed_ = &operation;
  if ((diversions_ & kFollowed) != 0) owner_.ask_for_review();
  if ((diversions_ & kFailed) != 0) return;
  if ((diversions_ & kSorting) != 0 && holds_back(operation, completion)) return;
  const bool probe = &operation == &probe_;
  if (probe) head_.store(static_cast<Operation*>(probe_.subject), std::memory_order_release);

  if (completion.status == 0) {
    if (!probe) {
      succeed(operation, completion);
      vacate(operation, true);
    }
    return release_early();
  }
  const transport::Failure failure = transport::explain(completion.status);
  fail(operation, failure);
  if (probe) return;
  if (failure.status == DAT_DTO_ERR_FLUSHED) {
    head_.store(before(&operation), std::memory_order_release);
  } else {
    deliver(completion_event(operation, failure.status, nullptr), true);
    vacate(operation, false);
  }
}

// Whether the completion has overtaken a read. If it is a failure, flush() completes both.
bool WorkQueue::holds_back(Operation& operation, const transport::Completion& completion) {
  // What a probe follows is suppressed, so to finish that is all that the probe is for.
  Operation& finished = &operation == &probe_ ? *static_cast<Operation*>(probe_.subject) : operation;
  Operation* earlier = after(head_.load());
  while (earlier != &finished && !is_unfinished_read(*earlier)) earlier = after(earlier);
  if (earlier == &finished) return false;
  if (completion.status != 0) {
    fail(operation, transport::explain(completion.status));
  } else {
    finished.treatment |= Operation::kEarly;
    ++early_count_;
  }
  return true;
}

void WorkQueue::release_early() {
  for (Operation* next = after(head_.load()); early_count_ != 0 && !is_unfinished_read(*next); next = after(next)) {
    if ((next->treatment & Operation::kEarly) == 0) continue;
    --early_count_;
    succeed(*next, {});
    vacate(*next, true);
  }
}

void WorkQueue::complete_shared(DAT_DTO_COOKIE cookie, const transport::Completion& completion) {
  const Operation operation = receive_operation(cookie, 0);
  if (completion.status == 0) return succeed(operation, completion);
  const transport::Failure failure = transport::explain(completion.status);
  deliver(completion_event(operation, failure.status, nullptr), true);
  if ((diversions_ & kFailed) == 0) fail(operation, failure);
}

void WorkQueue::succeed(const Operation& operation, const transport::Completion& completion) {
  if ((operation.treatment & Operation::kSuppressed) != 0) return;
  const DAT_EVENT event = completion_event(operation, DAT_DTO_SUCCESS, receives_ ? &completion : nullptr);
  if (receives_) owner_.received(event.event_data.dto_completion_event_data);
  deliver(event, (operation.treatment & Operation::kUnsignalled) == 0);
}

void WorkQueue::fail(const Operation& operation, const transport::Failure& failure) {
  diversions_ |= kFailed;
  if (failure.status != DAT_DTO_ERR_FLUSHED && &operation != &probe_) {
    fault_kind_ = operation.kind;
    fault_cause_ = failure.cause;
  }
  owner_.ask_for_review();
}

void WorkQueue::deliver(const DAT_EVENT& event, bool waking) {
  // Out of order is better than lost.
  if ((diversions_ & kHolding) == 0 || !held_.push(event)) evd_->push(event, waking);
}

void WorkQueue::vacate(Operation& operation, bool succeeded) {
  if (operation.kind == DAT_DTO_BIND_MW) {
    owner_.bind_finished(std::exchange(operation.subject, &owner_), succeeded);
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

bool WorkQueue::flush_in_turn(const Operation& operation) {
  if (gate_ == Gate::ending) {
    if (full()) return false;
    push() = operation;
    return true;
  }
  const Evd::Locked locked(*evd_);
  evd_->push(completion_event(operation, DAT_DTO_ERR_FLUSHED, nullptr), true);
  return true;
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
  if (fault_cause_ != nullptr) fault = {fault_kind_, fault_cause_};
  return (diversions_ & (kFailed | kRefused)) != 0;
}

}  // namespace dapple
