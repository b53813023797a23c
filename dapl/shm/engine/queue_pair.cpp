// A queue pair's life: from its creation, through its connection, to its halt.
#include "dapl/shm/engine/queue_pair.hpp"

#include <algorithm>

#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

constexpr std::size_t room_for(int segments) { return static_cast<std::size_t>(segments) * sizeof(DAT_LMR_TRIPLET); }

}  // namespace

QueuePair::QueuePair(Engine& engine, const Domain& domain, const QueuePairShape& shape, Callback<PairEvent> observer)
    : engine_(engine),
      identity_{domain.number, 0},
      request_completions_(shape.request_completions),
      request_pool_(std::max(room_for(shape.request_segments), room_for(1) + kInlineBytes)),
      receive_completions_(shape.receive_completions),
      shared_receives_(shape.shared_receives),
      receive_pool_(room_for(shape.receive_segments)),
      observer_(observer) {}

Status QueuePair::create(const QueuePairShape& shape) {
  DAPPLE_TRY(request_pool_.grow(shape.request_depth));
  if (shared_receives_ == nullptr) DAPPLE_TRY(receive_pool_.grow(shape.receive_depth));
  const os::Guard guard(engine_);
  identity_.pair = engine_.add(*this);
  return kOk;
}

QueuePair::~QueuePair() {
  on_destruction_();
  detach();
  failure_.cancel();
  const os::Guard guard(engine_);
  if (identity_.pair != 0) engine_.remove(*this);
  if (request_completions_ != nullptr) request_completions_->finished.discard(identity_.pair);
  if (receive_completions_ != nullptr) receive_completions_->finished.discard(identity_.pair);
}

void QueuePair::attach(Attachment attachment) {
  const os::Guard guard(engine_);
  channel_.exchange(attachment);
  attached_ = true;
  engine_.attach(*this);
  if (state_ == State::halted) channel_.ours().attention.verdict.store(Outcome::flushed);
}

void QueuePair::open() {
  const os::Guard guard(engine_);
  channel_.allow_direct(engine_.direct);
  if (state_ != State::idle) return;
  state_ = State::running;
  show_oldest_receive();
  full_fence();
  advance();
}

void QueuePair::on_doorbell() {
  const os::Guard guard(engine_);
  if (attached_) channel_.ours().attention.rung.exchange(0);
  advance();
}

void QueuePair::stop() {
  const os::Guard guard(engine_);
  end_hold();
  advance();
  halt(Outcome::flushed);
}

void QueuePair::detach() {
  on_destruction_ = {};
  Attachment released;
  const os::Guard guard(engine_);
  if (!attached_) return;
  halt(Outcome::flushed);
  engine_.detach(*this);
  channel_.exchange(released);
  attached_ = false;
}

void QueuePair::set_watched(bool watched) {
  watched_ = watched;
  messages_ = 0;
  channel_.ours().attention.watched.store(watched ? 1 : 0, std::memory_order_relaxed);
  if (!watched) full_fence();
}

void QueuePair::advance() {
  if (running() && !requests_.empty()) advance_requests();
  if (running() && channel_.requests_in.has_packet()) serve_requests();
  if (running() && (channel_.requests_out.swollen() || channel_.replies_out.swollen())) engine_.trim_later(*this);
}

bool QueuePair::trim() {
  advance();
  if (running()) refresh_replies_consumed();
  const bool requests_flow = channel_.requests_out.trim();
  return channel_.replies_out.trim() || requests_flow;
}

void QueuePair::flush() {
  while (!requests_.empty()) request_completions_->add(requests_.pop_front(), Outcome::flushed);
  unsent_ = declined_ = nullptr;
  delivered_ = 0;
  if (Work* receive = std::exchange(arriving_.receive, nullptr)) receive_completions_->add(*receive, Outcome::flushed);
  while (!receives_.empty()) receive_completions_->add(receives_.pop_front(), Outcome::flushed);
}

QueuePair::Step QueuePair::halt(Outcome verdict) {
  if (std::exchange(state_, State::halted) == State::halted) return Step::blocked;
  os::ListNode<Starved>::unlist();
  end_hold();
  if (attached_) {
    keep_turn_for_good();
    report_consumed();
    channel_.ours().attention.verdict.store(verdict);
    channel_.await_copy(Channel::kAnyKey);
    // After a plain stop the link closes, and that is news enough.
    if (verdict != Outcome::flushed) channel_.tell();
  }
  flush();
  return Step::blocked;
}

// The oldest request fails.
QueuePair::Step QueuePair::fail_request(Outcome outcome) {
  request_completions_->add(requests_.pop_front(), outcome);
  return halt(Outcome::peer_failed);
}

QueuePair::Step QueuePair::fail_receive(Outcome outcome, Outcome verdict) {
  receive_completions_->add(*std::exchange(arriving_.receive, nullptr), outcome);
  return halt(verdict);
}

QueuePair::Step QueuePair::fail_pair(const char* cause, Outcome verdict) {
  if (state_ == State::halted) return Step::blocked;
  failure_cause_ = cause;
  failure_.schedule();
  return halt(verdict);
}

QueuePair::Step QueuePair::fail_corrupt() {
  return fail_pair(explain(static_cast<std::uint32_t>(Outcome::corrupt)).cause, Outcome::corrupt);
}

std::uint32_t number(const QueuePair& pair) { return pair.identity().pair; }

void stop(QueuePair& pair) { pair.stop(); }

bool has_stopped(const QueuePair& /*pair*/) { return true; }

void destroy(QueuePair* pair) { os::destroy(pair); }

bool retire(QueuePair* pair, Workers& /*workers*/, Callback<> /*destroyed*/) {
  destroy(pair);
  return true;
}

// There are no datagrams, and so no routes.
void destroy(Route* /*route*/) {}

}  // namespace dapple::transport
