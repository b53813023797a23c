// Threads that work together, and all stop when one of them fails.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>

#include "dtest/common/queue.hpp"

namespace dapple::tools::acceptance {

class Alarm {
 public:
  // Only the first cause is kept.
  void raise(const std::string& cause);
  bool is_raised() const { return is_raised_; }
  // Throws a Failure with the cause, if there is one.
  void heed() const;

 private:
  std::once_flag once_;
  std::string cause_;
  std::atomic<bool> is_raised_ = false;
};

// Ends one thread's waits at an alarm, or when they take too long.
class Patience : public Watchdog {
 public:
  Patience(const Alarm& alarm, Seconds timeout) : alarm_(alarm), timeout_(timeout) {}

  void check_waiting(const char* what, Seconds since) override;
  void set_timeout(Seconds timeout) { timeout_ = timeout; }

 private:
  const Alarm& alarm_;
  Seconds timeout_;
  bool has_seen_alarm_ = false;
};

// A latch whose wait has a limit.
class Countdown {
 public:
  explicit Countdown(std::size_t count) : count_(count) {}

  void arrive();
  bool ends_within(Seconds limit);

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  std::size_t count_;
};

// Runs `work` in `count` threads, and `meanwhile` several times a second in this one. If a thread throws, the alarm is
// raised, and its cause is thrown here when all have stopped.
void run_threads(std::size_t count, Alarm& alarm, const std::function<void(std::size_t index)>& work,
                 const std::function<void()>& meanwhile);

}  // namespace dapple::tools::acceptance
