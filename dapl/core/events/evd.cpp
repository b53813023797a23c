// An EVD's life and settings. evd_events.cpp moves its events, and evd_wait.cpp blocks for them.
#include "dapl/core/events/evd.hpp"

#include <sys/epoll.h>

#include <algorithm>

#include "dapl/core/api/ia.hpp"
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/cno.hpp"
#include "dapl/core/service/connection_request.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

constexpr unsigned kKnownFlags = DAT_EVD_SOFTWARE_FLAG | DAT_EVD_DEFAULT_FLAG | DAT_EVD_EXTENSION_BASE;

// The consumer leaves no room for the completions that a request queue asks for on its own account.
constexpr int kHiddenPerRequestQueue = 4;
constexpr int kLeastSlack = 64;

}  // namespace

Evd::Evd(Ia& ia, DAT_COUNT length, DAT_EVD_FLAGS flags)
    : Object(ia, kType),
      length_(static_cast<std::uint32_t>(length)),
      flags_(flags),
      watch_(Callback<std::uint32_t>::to<&Evd::on_readable>(this)),
      overflow_(ia.loop(), Callback<>::to<&Evd::report_overflow>(this)),
      late_wake_(ia.loop(), Callback<>::to<&Evd::wake_late>(this)) {}

Status Evd::create(Ia& ia, DAT_COUNT length, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags, DAT_EVD_HANDLE* handle) {
  if (length <= 0 || length > ia.capabilities().completion_entries) return bad_argument(2);
  if (cno != DAT_HANDLE_NULL && ia.sibling<Cno>(cno) == nullptr) return Cno::kInvalid;
  if (flags == 0 || (flags & ~kKnownFlags) != 0) return bad_argument(4);
  if (handle == nullptr) return bad_argument(5);
  Evd* evd = make<Evd>(ia, length, flags);
  if (evd == nullptr) return kNoMemory;
  const Status opened = evd->open(cno);
  if (opened.failed()) evd->release_resources();
  DAPPLE_TRY(evd->publish_if(opened, handle));
  ia.count(DCNT_IA_EVD_CREATE);
  return kOk;
}

Status Evd::open(DAT_CNO_HANDLE cno) {
  // One more than the length, for the event that tells an async EVD of its own overflow.
  if (!events_.reserve(length_ + 1)) return kNoMemory;
  if (takes(DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG)) {
    DAPPLE_TRY(size_completions(length_, 0));
    set(kNoCompletions, false);
  }
  return modify_cno(cno);
}

Status Evd::size_completions(std::uint32_t length, int request_streams) {
  const auto entries_with = [&](std::int64_t slack) {
    return static_cast<int>(std::min<std::int64_t>(length + std::max<std::int64_t>(slack, kLeastSlack),
                                                   ia().capabilities().completion_entries));
  };
  const std::int64_t slack = std::int64_t{kHiddenPerRequestQueue} * request_streams;
  if (entries_with(slack) <= completion_entries_) return kOk;
  const int entries = entries_with(2 * slack);
  DAPPLE_TRY(completions_ != nullptr
                 ? transport::grow(*completions_, entries)
                 : transport::create_completion_queue(ia().device(), entries, Callback<>::to<&Evd::on_overrun>(this),
                                                      completions_));
  completion_entries_ = entries;
  return kOk;
}

Status Evd::query(DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_EVD_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  DAT_IA_HANDLE adapter = ia().handle();
  const Locked locked(*this);
  const DAT_EVD_STATE waking = solicited_only()          ? DAT_EVD_STATE_CONFIG_SOLICITED
                               : selective_streams_ != 0 ? DAT_EVD_STATE_CONFIG_NOTIFY
                                                         : DAT_EVD_STATE_CONFIG_THRESHOLD;
  const int state = (enabled_ ? DAT_EVD_STATE_ENABLED : DAT_EVD_STATE_DISABLED) |
                    (has(kUnwaitable) ? DAT_EVD_STATE_UNWAITABLE : DAT_EVD_STATE_WAITABLE) | waking;
  *result = {adapter, static_cast<DAT_COUNT>(length_), static_cast<DAT_EVD_STATE>(state), cno_, flags_};
  return kOk;
}

Status Evd::resize(DAT_COUNT length) {
  if (length <= 0 || length > ia().capabilities().completion_entries) return bad_argument(2);
  const auto wanted = static_cast<std::uint32_t>(length);
  const Locked locked(*this);
  absorb();
  if (wanted < events_.size()) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_IN_USE};
  if (has(kWaitedOn) && wanted < threshold_) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_WAITER};
  if (!events_.reserve(wanted + 1)) return kNoMemory;
  if (completions_ != nullptr) DAPPLE_TRY(size_completions(wanted, request_streams_));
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
    previous->remove_evd(*this);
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

void Evd::count_stream(Stream stream, int change) {
  sources_ += change;
  const bool solicited = !stream.requests && (stream.flags & DAT_COMPLETION_SOLICITED_WAIT_FLAG) != 0;
  const Locked locked(*this);
  const bool was_solicited_only = solicited_only();
  streams_ += change;
  if (stream.requests) request_streams_ += change;
  if (solicited) solicited_streams_ += change;
  if (solicited || (stream.flags & DAT_COMPLETION_UNSIGNALLED_FLAG) != 0) selective_streams_ += change;
  // Only the slack is at stake, so a device that cannot resize is no reason to refuse the endpoint.
  if (change > 0) (void)size_completions(length_, request_streams_);
  if (solicited_only() != was_solicited_only && (has(kWatched) || has(kWaitedOn))) arm();
}

Status Evd::watch() {
  if (completions_ == nullptr) return kOk;
  if (watchers_ == 0) {
    if (!device_lost_) DAPPLE_TRY(watch_.start(ia().loop(), transport::descriptor(*completions_), EPOLLIN));
    const Locked locked(*this);
    set(kWatched, true);
    nudge_waiter();
    arm();
  }
  ++watchers_;
  return kOk;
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
  arm();
}

void Evd::on_overrun() {
  {
    const Locked locked(*this);
    if (!overflowed_) {
      os::log_error(
          "%s: an EVD of length %u overflowed and the device lost completions; make it as long as its "
          "endpoints' queues",
          ia().name(), length_);
    }
    absorb();
    note_overflow();
  }
  for (Object& object : ia().objects(Endpoint::kType)) {
    if (auto& endpoint = static_cast<Endpoint&>(object); endpoint.completes_on(*this)) endpoint.break_connection();
  }
}

void Evd::report_overflow() { ia().post_async(DAT_ASYNC_ERROR_EVD_OVERFLOW, this, DAT_EVD_OVERFLOW_ERROR); }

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

Status Evd::free() {
  if (sources_ != 0) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_IN_USE};
  if (takes(DAT_EVD_ASYNC_FLAG) && AsyncStream::any_feeds(*this))
    return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_ASYNC};
  destroy();
  return kOk;
}

void Evd::destroy() {
  withdraw();
  if (takes(DAT_EVD_ASYNC_FLAG)) AsyncStream::stop_feeding(*this);
  abort_waiter();
  refuse_requests();
  release_resources();
  ia().count(DCNT_IA_EVD_FREE);
  recycle();
}

// Nobody has the handle of a request that is still queued, so its sender would wait for ever.
void Evd::refuse_requests() {
  for (DAT_EVENT event; takes(DAT_EVD_CR_FLAG);) {
    {
      const Locked locked(*this);
      if (events_.empty()) return;
      pop(event);
    }
    const unsigned number = event.event_number;
    if (number != DAT_CONNECTION_REQUEST_EVENT && number != DAT_IB_UD_CONNECTION_REQUEST_EVENT) continue;
    if (auto* request = sibling<ConnectionRequest>(event.event_data.cr_arrival_event_data.cr_handle))
      request->destroy();
  }
}

void Evd::release_resources() {
  (void)modify_cno(DAT_HANDLE_NULL);
  overflow_.cancel();
  late_wake_.cancel();
  if (completions_ != nullptr) transport::destroy(completions_);
  const Locked locked(*this);
  events_.release();
  wake_ = {};
}

}  // namespace dapple
