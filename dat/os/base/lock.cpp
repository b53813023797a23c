#include "dat/os/base/lock.hpp"

#include "dat/os/base/wait.hpp"

namespace dapple::os {
namespace {

constexpr int kSpins = 100;
constexpr int kYields = 50;
constexpr Microseconds kNap = 50;

enum : std::uint32_t { kFree, kHeld, kHeldWithSleepers };

}  // namespace

void SpinLock::lock_contended() {
  for (int tries = 0; held_.load(std::memory_order_relaxed) != 0 || !try_lock();) {
    if (tries < kSpins) {
      relax();
    } else if (tries < kSpins + kYields) {
      yield();
    } else {
      // Yielding does not let a holder of lower priority run. unlock() wakes nobody, hence the deadline.
      futex_wait(held_, 1, Deadline::after(kNap));
      continue;
    }
    ++tries;
  }
}

void Mutex::lock() {
  std::uint32_t expected = kFree;
  if (state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) return;
  while (state_.exchange(kHeldWithSleepers, std::memory_order_acquire) != kFree) futex_wait(state_, kHeldWithSleepers);
}

void Mutex::unlock() {
  if (state_.exchange(kFree, std::memory_order_release) == kHeldWithSleepers) futex_wake(state_, 1);
}

}  // namespace dapple::os
