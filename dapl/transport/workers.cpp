#include "dapl/transport/workers.hpp"

#include "dat/os/base/lock.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple {
namespace {

// A call that waits only for the local device is over well within this.
constexpr os::Microseconds kLongestPromptCall = 20 * os::kMillisecond;

}  // namespace

bool Workers::start(Job& job) {
  if (thread_count_ == 0 && !add_thread()) return false;
  const bool must_queue = busy_ == thread_count_ || !jobs_.empty();
  jobs_.push_back(job);
  wakes_.fetch_add(1);
  os::futex_wake(wakes_, 1);
  if (must_queue) expect_progress();
  return true;
}

bool Workers::add_thread() {
  const auto body = [](void* workers) -> void* {
    static_cast<Workers*>(workers)->serve();
    return nullptr;
  };
  if (thread_count_ == kMostThreads || threads_[thread_count_].start("dapple-worker", body, this) != 0) return false;
  ++thread_count_;
  return true;
}

void Workers::serve() {
  const os::Guard guard(loop_);
  while (!stopping_ || !jobs_.empty()) {
    Job* job = jobs_.pop_front();
    if (job == nullptr) {
      const std::uint32_t seen = wakes_.load();
      const os::Unguard unlocked(loop_);
      os::futex_wait(wakes_, seen);
      continue;
    }
    ++busy_;
    {
      const os::Unguard unlocked(loop_);
      job->work();
    }
    --busy_;
    progressed_ = true;
    const Callback<> done = job->done;
    done();
    loop_.notify();
  }
}

void Workers::expect_progress() {
  if (progress_.listed()) return;
  progressed_ = false;
  progress_.start(loop_, kLongestPromptCall);
}

void Workers::check_progress() {
  if (jobs_.empty()) return;
  if (!progressed_ && busy_ == thread_count_ && !add_thread()) return;
  expect_progress();
}

void Workers::stop() {
  {
    const os::Guard guard(loop_);
    stopping_ = true;
    progress_.stop();
    wakes_.fetch_add(1);
  }
  if (thread_count_ != 0) os::futex_wake(wakes_);
  for (os::Thread& thread : threads_) thread.join();
}

}  // namespace dapple
