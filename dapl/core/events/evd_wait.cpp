// dat_evd_wait. The waiter sleeps directly on the completion queue's descriptor, so no other thread stands between the
// device and the consumer. If there is no such queue, or the adapter's thread is watching it, it sleeps on a futex.
#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/work_queue.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dapl/core/object/timeout.hpp"
#include "dat/os/base/cancel.hpp"

namespace dapple {

DAT_RETURN Evd::wait(DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT* event, DAT_COUNT* left) {
  if (event == nullptr || left == nullptr) [[unlikely]] {
    return bad_argument(event == nullptr ? 4 : 5).code();
  }
  const os::DeferredCancel deferred;
  lock_.lock();
  ++counters_[DCNT_EVD_WAIT];
  if (obstacles_ == 0 && threshold == 1) [[likely]] {
    const int count = poll();
    if (count == 1 && WorkQueue::complete_plainly(batch_[0], this, *event)) {
      lock_.unlock();
      *left = 0;
      return DAT_SUCCESS;
    }
    if (count > 0) begin_batch(count);
  }
  return wait_queued(timeout, threshold, *event, *left).code();
}

Status Evd::check_wait(DAT_COUNT threshold) const {
  if (has(kDead)) return kInvalid;
  if (threshold < 1 || static_cast<std::uint32_t>(threshold) > length_) return bad_argument(3);
  if (has(kWaitedOn)) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_WAITER};
  if (has(kUnwaitable)) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE};
  if (threshold > 1 && selective_streams_ != 0) {
    return {DAT_INVALID_STATE,
            solicited_streams_ != 0 ? DAT_INVALID_STATE_EVD_CONFIG_SOLICITED : DAT_INVALID_STATE_EVD_CONFIG_NOTIFY};
  }
  return kOk;
}

Status Evd::wait_queued(DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT& event, DAT_COUNT& left) {
  Status status = check_wait(threshold);
  if (status.ok()) {
    absorb();
    threshold_ = static_cast<std::uint32_t>(threshold);
    if (events_.size() < threshold_) {
      status = timeout == 0 && !device_lost_ ? DAT_TIMEOUT_EXPIRED : block(deadline_of(timeout));
    }
    if (status.ok()) pop(event);
    left = static_cast<DAT_COUNT>(events_.size());
    // The waiter is told of the rest, so the CNO is not.
    news_ = false;
  }
  lock_.unlock();
  return status;
}

bool Evd::wait_is_over() const {
  return has(kDead) || evicted_ || device_lost_ || (news_ && events_.size() >= threshold_);
}

Status Evd::block(os::Deadline deadline) {
  const os::NoCancel no_cancel;
  set(kWaitedOn, true);
  news_ = evicted_ = false;
  linger(deadline);
  os::Woken woken = os::Woken::ready;
  while (!wait_is_over() && woken == os::Woken::ready) {
    if (dormant_) arm();
    const bool direct = completions_ != nullptr && !has(kWatched) && prepare_direct_sleep();
    if (!wait_is_over()) woken = sleep(direct, deadline, no_cancel);
  }
  end_wait();

  if (has(kDead)) return DAT_ABORT;
  if (evicted_) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_UNWAITABLE};
  if (news_ && events_.size() >= threshold_) return kOk;
  if (device_lost_) return DAT_ABORT;
  return woken == os::Woken::timed_out ? DAT_TIMEOUT_EXPIRED : DAT_INTERRUPTED_CALL;
}

void Evd::linger(os::Deadline deadline) {
  if (completions_ == nullptr || solicited_only()) return;
  for (std::uint32_t polls = 1; !wait_is_over(); ++polls) {
    lock_.unlock();
    const bool again = transport::linger(polls) && !deadline.passed();
    lock_.lock();
    if (!again) return;
    absorb();
  }
}

// That takes a second descriptor, to be woken by. A process that has none left is served by the adapter's thread.
bool Evd::prepare_direct_sleep() {
  if (wake_.is_open() || wake_.open()) {
    arm();
    return true;
  }
  needs_watch_ = true;
  waiter_watch_.schedule();
  return false;
}

void Evd::watch_for_waiter() {
  lock_.lock();
  const bool needed = needs_watch_;
  lock_.unlock();
  if (needed == watching_for_waiter_) return;
  if (!needed) unwatch();
  watching_for_waiter_ = needed && watch().ok();
}

os::Woken Evd::sleep(bool direct, os::Deadline deadline, const os::NoCancel& no_cancel) {
  pollfd descriptors[] = {{wake_.fd(), POLLIN, 0}, {direct ? transport::descriptor(*completions_) : -1, POLLIN, 0}};
  const std::uint32_t seen = wakes_.load();
  const auto on_cancel = [](void* context) {
    auto& evd = *static_cast<Evd*>(context);
    const Locked locked(evd);
    evd.asleep_ = Sleep::awake;
    evd.end_wait();
  };
  ++counters_[DCNT_EVD_WAIT_BLOCKED];
  asleep_ = direct ? Sleep::on_descriptors : Sleep::on_futex;
  lock_.unlock();
  os::Woken woken = direct ? os::poll_cancellable(descriptors, deadline, no_cancel, on_cancel, this)
                           : os::futex_wait_cancellable(wakes_, seen, deadline, no_cancel, on_cancel, this);
  lock_.lock();
  asleep_ = Sleep::awake;
  if (descriptors[0].revents != 0) wake_.clear();
  if (descriptors[1].revents != 0 && !has(kWatched)) collect();
  // A descriptor that stays ready must not put the deadline off.
  if (woken == os::Woken::ready && !wait_is_over() && deadline.passed()) woken = os::Woken::timed_out;
  if (woken == os::Woken::timed_out) absorb();
  return woken;
}

Evd::Sleep Evd::take_sleeper() { return std::exchange(asleep_, Sleep::awake); }

void Evd::wake(Sleep sleeper) {
  if (sleeper == Sleep::on_descriptors) wake_.raise();
  if (sleeper != Sleep::on_futex) return;
  wakes_.fetch_add(1);
  os::futex_wake(wakes_);
}

void Evd::end_wait() {
  set(kWaitedOn, false);
  if (std::exchange(needs_watch_, false)) waiter_watch_.schedule();
  if (has(kDead)) {
    waits_ended_.fetch_add(1);
    os::futex_wake(waits_ended_);
  }
}

void Evd::abort_waiter() {
  const os::Guard guard(lock_);
  set(kDead, true);
  nudge_waiter();
  while (has(kWaitedOn)) {
    const std::uint32_t ended = waits_ended_.load();
    lock_.unlock();
    os::futex_wait(waits_ended_, ended);
    lock_.lock();
  }
}

}  // namespace dapple
