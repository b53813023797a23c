// Ends an endpoint's connection, in stages. Each waits for an event, with no lock held, and is skipped if that has
// come.
//
//   closing_link     Posts no longer reach the device. The transport closes in order, if it needs the pair for that.
//   stopping_pair    The device gives back all that was posted, which tells what had finished.
//   destroying_pair  A worker destroys the pair, since drivers can block there.
//
// Then the connection event is queued, and what is left is flushed.
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/srq.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// For a peer or a device that never answers. The teardown then goes on without.
constexpr os::Microseconds kLongestStage = os::kSecond;

}  // namespace

void Endpoint::await_teardown() {
  adapter().loop().wait_until([&] { return !tearing_down(); });
}

void Endpoint::begin_teardown(DAT_EP_STATE from, std::optional<DAT_EVENT_NUMBER> event) {
  last_event_ = event;
  unanswered_ = from == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING;
  if (!started_) {
    {
      const BothQueues locked(*this);
      destroy_unused_pair();
    }
    return finish_teardown();
  }
  {
    const BothQueues locked(*this);
    take_completions();
    // Suppressed requests that have finished must not be reported as flushed. Some devices take no post once stopped.
    WorkQueue::Fault fault;
    if (!setup_.datagram() && !requests_.failed(fault)) requests_.probe_last_request(*pair_);
    receives_.stop_posting();
    requests_.stop_posting();
  }
  peers_.abandon_exchanges();
  stage_ = Stage::closing_link;
  if (connection_ == nullptr || !connection_->disconnect()) return stop_pair();
  stage_limit_.start(adapter().loop(), kLongestStage);
}

void Endpoint::stop_pair() {
  take_completions();
  // With nothing to learn, stopping could only withhold the acknowledgement of the last message.
  const bool worth_stopping =
      unanswered_ || setup_.srq != nullptr || receives_.device_holds_work() || requests_.device_holds_work();
  if (!worth_stopping || adapter().device_lost() || !begin_flush()) return destroy_pair();
  stage_ = Stage::stopping_pair;
  transport::stop(*pair_);
  if (pair_is_quiet()) return destroy_pair();
  stage_limit_.start(adapter().loop(), kLongestStage);
  receives_.follow();
  requests_.follow();
  ask_for_review();
}

bool Endpoint::begin_flush() {
  const BothQueues locked(*this);
  Evd* receive_evd = setup_.receive_evd;
  Evd* request_evd = setup_.request_evd;
  const int requests = requests_.outstanding() + 1;
  const int receives = receives_.outstanding() + (request_evd == receive_evd ? requests : 0);
  if (receive_evd != nullptr && !receive_evd->begin_flush(receives)) return false;
  if (request_evd == nullptr || request_evd == receive_evd || request_evd->begin_flush(requests)) return true;
  if (receive_evd != nullptr) receive_evd->end_flush();
  return false;
}

void Endpoint::end_flush() {
  if (setup_.receive_evd != nullptr) setup_.receive_evd->end_flush();
  if (setup_.request_evd != nullptr && setup_.request_evd != setup_.receive_evd) setup_.request_evd->end_flush();
}

// Whether the stopped pair will give no more completions.
bool Endpoint::pair_is_quiet() {
  const bool stopped = transport::has_stopped(*pair_);
  take_completions();
  if (setup_.datagram()) {
    // A datagram is on its way once posted, and has no peer to answer a probe.
    const os::Guard guard(requests_.lock());
    requests_.forget_unreported();
  }
  if (adapter().capabilities().flushes_at_once) return true;
  return stopped && !receives_.device_holds_work() && !requests_.device_holds_work();
}

void Endpoint::on_stage_timeout() {
  os::log(os::Topic::warning, "%s: ending the connection to %s without %s", adapter().name(),
          remote_address_.text().chars,
          stage_ == Stage::closing_link ? "the peer's answer" : "all of the device's completions");
  stage_ == Stage::closing_link ? stop_pair() : destroy_pair();
}

void Endpoint::destroy_pair() {
  const bool quiet = stage_ == Stage::stopping_pair && pair_is_quiet();
  if (stage_ == Stage::stopping_pair) end_flush();
  stage_ = Stage::destroying_pair;
  stage_limit_.stop();
  receives_.unfollow();
  requests_.unfollow();
  for (Rmr& rmr : rmrs_) rmr.on_pair_stopped();
  transport::QueuePair* pair = nullptr;
  {
    const BothQueues locked(*this);
    pair = std::exchange(pair_, nullptr);
  }
  // iWARP holds on to a pair until its connect is answered. A quiet pair touches nothing, so nobody need wait for that.
  const bool abandoned =
      quiet && unanswered_ && adapter().abandon(pair, {setup_.pz, setup_.receive_evd, setup_.request_evd, setup_.srq});
  if (abandoned || transport::retire(pair, adapter().workers(), Callback<>::to<&Endpoint::finish_teardown>(this))) {
    finish_teardown();
  }
}

void Endpoint::finish_teardown() {
  const bool was_started = std::exchange(started_, false);
  if (was_started) {
    // Completions point into the work queues, so none may be left with the transport.
    take_completions();
    if (setup_.srq != nullptr) setup_.srq->dismiss(pair_number_, receives_);
  }
  if (connection_ != nullptr) connection_->close();
  explain_end();
  {
    const BothQueues locked(*this);
    receives_.release_held();
    requests_.release_held();
    if (last_event_) announce(*last_event_);
    receives_.set_gate(WorkQueue::Gate::flushing);
    requests_.set_gate(WorkQueue::Gate::flushing);
    receives_.flush();
    replay_backlog();
    requests_.flush();
  }
  while (Rmr* rmr = rmrs_.front()) rmr->on_connection_ended();
  passed_ &= ~unsigned{kHardWatermark};
  if (last_event_ && was_started && setup_.srq != nullptr) {
    adapter().post_async(DAT_ASYNC_ERROR_EP_BROKEN, this, DAT_EP_OTHER_ERROR);
  }
  stage_ = Stage::none;
  adapter().loop().notify();
}

void Endpoint::explain_end() {
  const char* breakage = std::exchange(breakage_, nullptr);
  const char* name = adapter().name();
  const os::Address::Text peer = remote_address_.text();
  if (WorkQueue::Fault fault; find_fault(fault) && fault.cause != nullptr) {
    os::log_error("%s: %s failed on the connection to %s: %s", name, describe_kind(fault.kind), peer.chars,
                  fault.cause);
  } else if (breakage != nullptr) {
    os::log_error("%s: the connection to %s broke: %s", name, peer.chars, breakage);
  } else if (last_event_) {
    os::log(os::Topic::connections, "%s: the connection to %s ended with event %#x", name, peer.chars, *last_event_);
  }
}

}  // namespace dapple
