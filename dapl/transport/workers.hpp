// Threads for the driver calls that can block, so that no such call is made under the control lock. Everything here
// needs that lock unless it says otherwise.
#pragma once

#include <atomic>
#include <cstdint>

#include "dapl/transport/callback.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/list.hpp"
#include "dat/os/base/thread.hpp"

namespace dapple {

// It is listed until a thread has taken it, and unlisting it before that cancels it.
struct Job : os::ListNode<Job> {
  Callback<> work;  // Runs with no lock.
  Callback<> done;  // Follows under the control lock, and may destroy the job.
};

// The first job starts a thread. Another is added only when all are stuck in calls that wait for a peer.
class Workers {
 public:
  explicit Workers(EventLoop& loop) : loop_(loop) {}

  // Returns false if no thread can be had, and leaves the job to the caller.
  [[nodiscard]] bool start(Job& job);
  bool idle() const { return jobs_.empty() && busy_ == 0; }
  // Finishes the jobs and joins the threads. Without the control lock, once the event loop has stopped.
  void stop();

 private:
  static constexpr int kMostThreads = 32;

  bool add_thread();
  void serve();
  void expect_progress();
  void check_progress();

  EventLoop& loop_;
  os::List<Job, Job> jobs_;
  os::Thread threads_[kMostThreads];
  int thread_count_ = 0;
  int busy_ = 0;
  bool progressed_ = false;
  bool stopping_ = false;
  std::atomic<std::uint32_t> wakes_{0};
  Timer progress_{Callback<>::to<&Workers::check_progress>(this)};
};

}  // namespace dapple
