// Keeps the first receives of a live connection from taking messages while their poster is still at work.
//
// MVAPICH2, connecting on demand, posts them on one thread and only then sets the connection up, while another thread
// polls. Hardware seldom shows that race, because a message that found no receive is resent only after a pause.
#include <algorithm>

#include "dapl/shm/engine/queue_pair.hpp"

namespace dapple::transport {
namespace {

constexpr os::Microseconds kLongestHold = 2 * os::kMillisecond;

}  // namespace

bool QueuePair::hold_receive(Work& work) {
  if (!running()) {
    holds_receives_ = false;
    return false;
  }
  if (held_receives_.empty()) {
    hold_ = {os::this_thread(), os::now() + kLongestHold};
    engine_.release_later(*this);
  }
  held_receives_.push_back(work);
  return true;
}

void QueuePair::end_hold() {
  os::ListNode<Holding>::unlist();
  holds_receives_ = false;
  if (held_receives_.empty()) return;
  while (!held_receives_.empty()) receives_.push_back(held_receives_.pop_front());
  if (!running()) return;
  show_oldest_receive();
  full_fence();
}

void Engine::release_later(QueuePair& pair) {
  if (holding_.empty()) errands_.schedule();
  holding_.push_back(pair);
}

void Engine::release_holds_of_caller() {
  for (QueuePair& pair : holding_) {
    if (pair.hold().poster != os::this_thread()) continue;
    pair.end_hold();
    pair.advance();
  }
}

void Engine::start_release_timer() {
  if (holding_.empty() || release_.listed()) return;
  const os::Microseconds now = os::now();
  release_.start(loop_, std::max(holding_.front()->hold().until, now) - now);
}

void Engine::release_old_holds() {
  const os::Guard guard(*this);
  for (QueuePair& pair : holding_) {
    if (pair.hold().until > os::now()) break;
    pair.end_hold();
    pair.advance();
  }
  start_release_timer();
}

}  // namespace dapple::transport
