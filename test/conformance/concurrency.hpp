// Ways to force an order on threads: the consumer's, and the adapter's own.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>

#include "test/support/adapter.hpp"
#include "test/support/events.hpp"

namespace dapple::test {

// Starts `body(0)` to `body(count - 1)` together, each on its own thread, and passes on what they throw.
void in_parallel(int count, const std::function<void(int)>& body);

// A call on another thread. Construction returns once that thread is asleep, or the call has returned.
class BlockedCall {
 public:
  explicit BlockedCall(const std::function<DAT_RETURN()>& call);
  ~BlockedCall();

  bool returns_within(Duration limit) const;
  bool stays_blocked() const { return !returns_within(kQuietPeriod); }
  DAT_RETURN result(Where where = {});
  pid_t thread_id() const { return thread_id_; }

 private:
  // Keeps <future>, which is slow to compile, out of every test.
  struct Future;

  std::atomic<pid_t> thread_id_ = 0;
  std::unique_ptr<Future> result_;
};

// Waits time out only after a test has given up on them, so that a missed wake-up cannot pass for a late one.
inline constexpr DAT_TIMEOUT kLongWait = as_timeout(kPatience + std::chrono::seconds(5));

// Whether the kernel has futex_waitv.
bool signals_end_timed_waits();

// A thread in dat_evd_wait on an EVD that is empty for now.
struct EvdWaiter {
  explicit EvdWaiter(DAT_EVD_HANDLE evd, DAT_COUNT threshold = 1);

  DAT_EVENT event{};
  DAT_COUNT more = -1;
  BlockedCall call;
};

// A thread in dat_cno_wait.
struct CnoWaiter {
  explicit CnoWaiter(DAT_CNO_HANDLE cno);

  DAT_EVD_HANDLE evd = this;
  BlockedCall call;
};

// Keeps the adapter's thread inside a proxy agent, so that what the network says meanwhile stays unheard.
class Stall {
 public:
  explicit Stall(const Adapter& ia);
  ~Stall();

  // Lets the thread deal with what is waiting, and catches it again.
  void step();

 private:
  static void hold(DAT_PVOID self, DAT_EVD_HANDLE evd);

  std::atomic<int> holds_ = 0;
  std::atomic<int> releases_ = 0;
  std::atomic<int> returns_ = 0;
  Cno cno_;
  Evd evd_;
};

}  // namespace dapple::test
