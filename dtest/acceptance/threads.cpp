#include "dtest/acceptance/threads.hpp"

#include <thread>
#include <utility>
#include <vector>

#include "dtest/common/text.hpp"

namespace dapple::tools::acceptance {

void Alarm::raise(const std::string& cause) {
  std::call_once(once_, [&] {
    cause_ = cause;
    is_raised_ = true;
  });
}

void Alarm::heed() const {
  if (is_raised_) throw Failure(cause_);
}

void Patience::check_waiting(const char* what, Seconds since) {
  // What came before the alarm must not be lost to it, so the caller looks once more.
  if (std::exchange(has_seen_alarm_, alarm_.is_raised())) alarm_.heed();
  if (now() - since >= timeout_) throw Failure(format("gave up after waiting %g s for %s", timeout_, what));
}

void Countdown::arrive() {
  const std::lock_guard lock(mutex_);
  if (--count_ == 0) ended_.notify_all();
}

bool Countdown::ends_within(Seconds limit) {
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, std::chrono::milliseconds(milliseconds(limit)), [this] { return count_ == 0; });
}

void run_threads(std::size_t count, Alarm& alarm, const std::function<void(std::size_t)>& work,
                 const std::function<void()>& meanwhile) {
  std::atomic<bool> has_failed = false;
  const auto guarded = [&](const std::function<void()>& steps) {
    try {
      steps();
    } catch (const std::exception& failure) {
      alarm.raise(failure.what());
      has_failed = true;
    }
  };
  Countdown running(count);
  std::vector<std::jthread> threads;
  guarded([&] {
    for (std::size_t index = 0; index < count; ++index) {
      threads.emplace_back([&, index] {
        guarded([&] { work(index); });
        running.arrive();
      });
    }
    while (!running.ends_within(kWaitSlice)) meanwhile();
  });
  threads.clear();
  if (has_failed) alarm.heed();
}

}  // namespace dapple::tools::acceptance
