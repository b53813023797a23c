#include "dapl/core/events/cno.hpp"

#include "dapl/core/events/evd.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dapl/core/object/timeout.hpp"
#include "dapl/transport/shortage.hpp"

namespace dapple {
namespace {

constexpr unsigned kAllFields = DAT_CNO_FIELD_PROXY | DAT_CNO_FIELD_ALL;

}  // namespace

Cno::Cno(Adapter& adapter, DAT_OS_WAIT_PROXY_AGENT agent, bool exposed)
    : Object(adapter, kType),
      exposed_(exposed),
      agent_call_(adapter.loop(), Callback<>::to<&Cno::call_agent>(this)),
      first_attention_(adapter.loop(), Callback<>::to<&Cno::rouse_evds>(this)),
      attended_(exposed || agent.proxy_agent_func != nullptr),
      agent_(agent) {}

Status Cno::create(Adapter& adapter, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE* handle) {
  return open(adapter, agent, false, handle);
}

Status Cno::create_with_descriptor(Adapter& adapter, DAT_FD* descriptor, DAT_CNO_HANDLE* handle) {
  if (descriptor == nullptr) return bad_argument(2);
  DAPPLE_TRY(open(adapter, {}, true, handle));
  *descriptor = static_cast<Cno*>(*handle)->signal_.fd();
  return kOk;
}

Status Cno::open(Adapter& adapter, DAT_OS_WAIT_PROXY_AGENT agent, bool exposed, DAT_CNO_HANDLE* handle) {
  if (handle == nullptr) return bad_argument(3);
  Cno* cno = make<Cno>(adapter, agent, exposed);
  if (cno == nullptr) return kNoMemory;
  return cno->publish_if(!exposed || cno->signal_.open() ? kOk : report_shortage("make a CNO", adapter.name()), handle);
}

Status Cno::modify_agent(DAT_OS_WAIT_PROXY_AGENT agent) {
  const os::Guard guard(lock_);
  attend();
  agent_ = agent;
  return kOk;
}

Status Cno::query(DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM* result) {
  DAPPLE_TRY(check_query(mask, kAllFields, result));
  if (result == nullptr) return kOk;
  *result = {.ia_handle = adapter().handle(), .proxy_type = DAT_PROXY_TYPE_NONE, .proxy = {}};
  const os::Guard guard(lock_);
  if (exposed_) {
    result->proxy_type = DAT_PROXY_TYPE_FD;
    result->proxy.fd = signal_.fd();
  } else if (agent_.proxy_agent_func != nullptr) {
    result->proxy_type = DAT_PROXY_TYPE_AGENT;
    result->proxy.agent = agent_;
  }
  return kOk;
}

Status Cno::take_trigger(DAT_EVD_HANDLE* evd) {
  if (evd == nullptr) return bad_argument(2);
  const os::Guard guard(lock_);
  attend();
  *evd = clear_trigger();
  return kOk;
}

Status Cno::wait(DAT_TIMEOUT timeout, DAT_EVD_HANDLE* evd) {
  if (evd == nullptr) return bad_argument(3);
  const os::Deadline deadline = deadline_of(timeout);
  const os::NoCancel no_cancel;
  lock_.lock();
  if (silenced_) {
    lock_.unlock();
    return kInvalid;
  }
  attend();
  struct Waiter {
    Cno& cno;
    std::uint32_t generation;
  } waiter{*this, generation_};
  const auto on_cancel = [](void* context) {
    auto& cancelled = *static_cast<Waiter*>(context);
    const os::Guard guard(cancelled.cno.lock_);
    cancelled.cno.leave(cancelled.generation);
  };

  waiters_.fetch_add(1);
  os::Woken woken = os::Woken::ready;
  while (!triggered_ && waiter.generation == generation_ && woken == os::Woken::ready) {
    const std::uint32_t seen = wakes_.load();
    lock_.unlock();
    woken = os::futex_wait_cancellable(wakes_, seen, deadline, no_cancel, on_cancel, &waiter);
    lock_.lock();
  }
  const bool answered = triggered_ || waiter.generation != generation_;
  *evd = triggered_ ? clear_trigger() : nullptr;
  leave(waiter.generation);
  lock_.unlock();
  if (answered) return kOk;
  return woken == os::Woken::timed_out ? DAT_QUEUE_EMPTY : DAT_INTERRUPTED_CALL;
}

void Cno::leave(std::uint32_t generation) {
  if (generation != generation_) --released_;
  if (waiters_.fetch_sub(1) == 1 && silenced_) os::futex_wake(waiters_);
}

bool Cno::is_ignored() {
  const os::Guard guard(lock_);
  return triggered_ && !attended_;
}

void Cno::attend() {
  if (!std::exchange(attended_, true) && triggered_) first_attention_.schedule();
}

void Cno::rouse_evds() {
  for (Object& evd : adapter().objects(Evd::kType)) static_cast<Evd&>(evd).rouse();
}

DAT_EVD_HANDLE Cno::clear_trigger() {
  if (std::exchange(triggered_, false) && exposed_) signal_.clear();
  return last_evd_;
}

void Cno::wake_waiters() {
  if (waiters_.load() == 0) return;
  wakes_.fetch_add(1);
  os::futex_wake(wakes_);
}

void Cno::trigger(DAT_EVD_HANDLE evd) {
  const os::Guard guard(lock_);
  if (silenced_) return;
  triggered_ = true;
  last_evd_ = evd;
  // The consumer may have read the descriptor itself, so it is raised every time.
  if (exposed_) signal_.raise();
  wake_waiters();
  if (agent_.proxy_agent_func != nullptr && due_agent_.proxy_agent_func == nullptr) {
    due_agent_ = std::exchange(agent_, {});
    agent_call_.schedule();
  }
}

void Cno::call_agent() {
  if (!adapter().loop().may_call_consumer(agent_call_)) return;
  lock_.lock();
  const DAT_OS_WAIT_PROXY_AGENT agent = std::exchange(due_agent_, {});
  DAT_EVD_HANDLE evd = last_evd_;
  lock_.unlock();
  // The agent may free this CNO.
  adapter().loop().call_consumer([&] { agent.proxy_agent_func(agent.instance_data, evd); });
}

void Cno::remove_evd(DAT_EVD_HANDLE evd) {
  {
    const os::Guard guard(lock_);
    if (last_evd_ == evd) last_evd_ = nullptr;
    if (evds_ == 1) clear_trigger();
  }
  if (--evds_ == 0) release_waiters();
}

void Cno::release_waiters() {
  const os::Guard guard(lock_);
  ++generation_;
  released_ = waiters_.load();
  wake_waiters();
}

void Cno::silence() {
  {
    const os::Guard guard(lock_);
    silenced_ = true;
    clear_trigger();
  }
  release_waiters();
}

Status Cno::free() {
  {
    const os::Guard guard(lock_);
    // Released waiters are on their way out, and destroy() waits for them.
    if (evds_ != 0 || waiters_.load() != released_) return {DAT_INVALID_STATE, DAT_INVALID_STATE_CNO_IN_USE};
  }
  destroy();
  return kOk;
}

void Cno::destroy() {
  withdraw();
  silence();
  agent_call_.cancel();
  first_attention_.cancel();
  while (const std::uint32_t waiters = waiters_.load()) os::futex_wait(waiters_, waiters);
  {
    const os::Guard guard(lock_);
    signal_ = {};
  }
  recycle();
}

}  // namespace dapple
