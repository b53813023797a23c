// An EVD's life and settings. evd_events.cpp moves its events, and evd_wait.cpp blocks for them.
#include "dapl/core/events/evd.hpp"

#include <sys/epoll.h>

#include <algorithm>

#include "dapl/core/events/cno.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

constexpr unsigned kKnownFlags = DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DEFAULT_FLAG | DAT_EVD_EXTENSION_BASE;

constexpr int kSpareCompletions = 64;

}  // namespace

Evd::Evd(Adapter& adapter, DAT_COUNT length, DAT_EVD_FLAGS flags)
    : Object(adapter, kType),
      length_(static_cast<std::uint32_t>(length)),
      flags_(flags),
      watch_(Callback<std::uint32_t>::to<&Evd::on_readable>(this)),
      overflow_(adapter.loop(), Callback<>::to<&Evd::report_overflow>(this)),
      late_wake_(adapter.loop(), Callback<>::to<&Evd::wake_late>(this)),
      waiter_watch_(adapter.loop(), Callback<>::to<&Evd::watch_for_waiter>(this)) {}

Status Evd::create(Adapter& adapter, DAT_COUNT length, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags,
                   DAT_EVD_HANDLE* handle) {
  if (length <= 0 || length > adapter.capabilities().completion_entries) return bad_argument(2);
  if (cno != DAT_HANDLE_NULL && adapter.sibling<Cno>(cno) == nullptr) return Cno::kInvalid;
  if (flags == 0 || (flags & ~kKnownFlags) != 0) return bad_argument(4);
  if (handle == nullptr) return bad_argument(5);
  Evd* evd = make<Evd>(adapter, length, flags);
  if (evd == nullptr) return kNoMemory;
  const Status opened = evd->open(cno);
  if (opened.failed()) evd->release_resources();
  DAPPLE_TRY(evd->publish_if(opened, handle));
  adapter.count(DCNT_IA_EVD_CREATE);
  return kOk;
}

Status Evd::open(DAT_CNO_HANDLE cno) {
  // One more than the length, for the event that tells an async EVD of its own overflow.
  if (!events_.set_capacity(length_ + 1)) return kNoMemory;
  if (takes(DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG)) {
    DAPPLE_TRY(size_completions(length_ + kSpareCompletions));
    set(kNoCompletions, false);
  }
  return modify_cno(cno);
}

Status Evd::size_completions(std::int64_t wanted) {
  const auto entries = static_cast<int>(std::min<std::int64_t>(wanted, adapter().capabilities().completion_entries));
  if (entries <= completion_entries_) return kOk;
  DAPPLE_TRY(completions_ != nullptr
                 ? transport::grow(*completions_, entries)
                 : transport::create_completion_queue(adapter().device(), entries,
                                                      Callback<>::to<&Evd::on_overrun>(this), completions_));
  completion_entries_ = entries;
  return kOk;
}

// A device that overruns a completion queue loses completions, so the queue takes all that can be outstanding, whatever
// the EVD's length. The endpoint works without that, so a device that cannot grow the queue is no reason to refuse it.
void Evd::make_room_for_streams() {
  const std::int64_t needed = most_completions();
  if (needed <= completion_entries_ || needed <= entries_tried_) return;
  entries_tried_ = std::max<std::int64_t>(needed, 2 * std::max<std::int64_t>(completion_entries_, entries_tried_));
  (void)size_completions(entries_tried_);
}

bool Evd::begin_flush(int completions) {
  const bool fits = most_completions() <= completion_entries_ || (flushes_ == 0 && completions < completion_entries_);
  if (fits) ++flushes_;
  return fits;
}

Status Evd::query(DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_EVD_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  DAT_IA_HANDLE ia = adapter().handle();
  const Locked locked(*this);
  const DAT_EVD_STATE waking = solicited_only()          ? DAT_EVD_STATE_CONFIG_SOLICITED
                               : selective_streams_ != 0 ? DAT_EVD_STATE_CONFIG_NOTIFY
                                                         : DAT_EVD_STATE_CONFIG_THRESHOLD;
  const int state = (enabled_ ? DAT_EVD_STATE_ENABLED : DAT_EVD_STATE_DISABLED) |
                    (has(kUnwaitable) ? DAT_EVD_STATE_UNWAITABLE : DAT_EVD_STATE_WAITABLE) | waking;
  *result = {ia, static_cast<DAT_COUNT>(length_), static_cast<DAT_EVD_STATE>(state), cno_, flags_};
  return kOk;
}

Status Evd::resize(DAT_COUNT length) {
  if (length <= 0 || length > adapter().capabilities().completion_entries) return bad_argument(2);
  const auto wanted = static_cast<std::uint32_t>(length);
  const Locked locked(*this);
  absorb();
  if (wanted < events_.size()) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_IN_USE};
  if (has(kWaitedOn) && wanted < threshold_) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_WAITER};
  if (wanted >= events_.capacity() && !events_.set_capacity(wanted + 1)) return kNoMemory;
  if (completions_ != nullptr) DAPPLE_TRY(size_completions(wanted + kSpareCompletions));
  // A ring that cannot shrink still serves.
  if (wanted < events_.capacity() / 2) (void)events_.set_capacity(wanted + 1);
  length_ = wanted;
  return kOk;
}

Status Evd::modify_cno(DAT_CNO_HANDLE handle) {
  Cno* cno = sibling<Cno>(handle);
  if (cno == nullptr && handle != DAT_HANDLE_NULL) return Cno::kInvalid;
  if (cno != nullptr) {
    DAPPLE_TRY(watch());
    cno->add_evd();
  }
  Cno* previous = nullptr;
  {
    const Locked locked(*this);
    previous = std::exchange(cno_, cno);
    if (!has(kWaitedOn)) news_ = true;
  }
  if (previous != nullptr) {
    previous->remove_evd(this);
    unwatch();
  }
  return kOk;
}

Status Evd::set_enabled(bool enabled) {
  const Locked locked(*this);
  if (enabled && !enabled_ && !has(kWaitedOn)) news_ = true;
  enabled_ = enabled;
  return kOk;
}

Status Evd::set_waitable(bool waitable) {
  const Locked locked(*this);
  set(kUnwaitable, !waitable);
  if (!waitable) {
    evicted_ = true;
    nudge_waiter();
  }
  return kOk;
}

void Evd::add_source() {
  const os::Guard guard(lock_);
  ++sources_;
}

void Evd::remove_source() {
  lock_.lock();
  const bool forgotten = --sources_ == 0 && destroyed_;
  lock_.unlock();
  if (forgotten) recycle();
}

bool Evd::has_sources() {
  const os::Guard guard(lock_);
  return sources_ != 0;
}

void Evd::count_stream(Stream stream, int change) {
  if (stream.shared) {
    deepest_shared_stream_ = std::max(deepest_shared_stream_, stream.depth);
  } else {
    stream_depths_ += change * stream.depth;
  }
  const bool solicited = !stream.requests && (stream.flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG) != 0;
  const Locked locked(*this);
  const bool was_solicited_only = solicited_only();
  sources_ += change;
  streams_ += change;
  if (solicited) solicited_streams_ += change;
  if (solicited || (stream.flags & DAT_COMPLETION_UNSIGNALLED_FLAG) != 0) selective_streams_ += change;
  if (change > 0) make_room_for_streams();
  if (solicited_only() != was_solicited_only && (has(kWatched) || has(kWaitedOn))) arm();
}

Status Evd::watch() {
  if (completions_ == nullptr) return kOk;
  if (watchers_ == 0) {
    if (!device_lost_) DAPPLE_TRY(watch_.start(adapter().loop(), transport::descriptor(*completions_), EPOLLIN));
    const Locked locked(*this);
    set(kWatched, true);
    nudge_waiter();
    arm();
  }
  ++watchers_;
  rouse();
  return kOk;
}

void Evd::rouse() {
  const Locked locked(*this);
  if (dormant_) arm();
}

void Evd::unwatch() {
  if (completions_ == nullptr || --watchers_ != 0) return;
  watch_.stop();
  const Locked locked(*this);
  set(kWatched, false);
  nudge_waiter();
}

void Evd::on_readable(std::uint32_t events) {
  if ((events & (EPOLLERR | EPOLLHUP)) != 0) watch_.stop();
  const Locked locked(*this);
  ++counters_[DCNT_EVD_DTO_CALLBACK];
  collect();
  dormant_ = watchers_ == 1 && cno_ != nullptr && !has(kWaitedOn) && cno_->is_ignored();
  if (!dormant_) arm();
}

void Evd::on_overrun() {
  {
    const Locked locked(*this);
    if (!overflowed_) {
      os::log_error(
          "%s: an EVD of length %u overflowed and the device lost completions; make it as long as its "
          "endpoints' queues",
          adapter().name(), length_);
    }
    absorb();
    note_overflow();
  }
  adapter().report_overrun(*this);
}

void Evd::report_overflow() { adapter().post_async(DAT_ASYNC_ERROR_EVD_OVERFLOW, this, DAT_EVD_OVERFLOW_ERROR); }

void Evd::on_device_lost() {
  watch_.stop();
  const Locked locked(*this);
  device_lost_ = true;
  nudge_waiter();
}

std::uint64_t Evd::read_counter(int counter, bool reset) {
  const Locked locked(*this);
  // The data path counts only the two outcomes of a dequeue; this slot holds what must be added to their sum.
  const std::uint64_t outcomes = counters_[DCNT_EVD_DEQUEUE_FOUND] + counters_[DCNT_EVD_DEQUEUE_NOT_FOUND];
  const std::uint64_t value = counters_[counter] + (counter == DCNT_EVD_DEQUEUE ? outcomes : 0);
  if (reset) {
    counters_[counter] -= value;
    if (counter == DCNT_EVD_DEQUEUE_FOUND || counter == DCNT_EVD_DEQUEUE_NOT_FOUND)
      counters_[DCNT_EVD_DEQUEUE] += value;
  }
  return value;
}

bool Evd::take_leftover(DAT_EVENT& event) {
  const Locked locked(*this);
  if (events_.empty()) return false;
  pop(event);
  return true;
}

void Evd::destroy() {
  withdraw();
  release_resources();
  adapter().count(DCNT_IA_EVD_FREE);
  // The last source recycles it, and that is this call unless another adapter's endpoint still names it.
  lock_.lock();
  ++sources_;
  destroyed_ = true;
  lock_.unlock();
  remove_source();
}

void Evd::release_resources() {
  (void)modify_cno(DAT_HANDLE_NULL);
  overflow_.cancel();
  late_wake_.cancel();
  waiter_watch_.cancel();
  watch_.stop();
  if (completions_ != nullptr) transport::destroy(completions_);
  const Locked locked(*this);
  events_.release();
  wake_ = {};
}

}  // namespace dapple
