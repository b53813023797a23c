#include "dat/os/base/wait.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace dapple::os {
namespace {

Woken poll_outcome(long result) {
  if (result < 0) return Woken::interrupted;
  return result == 0 ? Woken::timed_out : Woken::ready;
}

Woken futex_outcome(long result, int error) {
  if (result >= 0 || error == EAGAIN) return Woken::ready;
  return error == ETIMEDOUT ? Woken::timed_out : Woken::interrupted;
}

// The kernel restarts a futex wait after an SA_RESTART handler unless it has a time limit. futex_waitv, from
// Linux 5.16, restarts even then. Without it, handlers cannot be told apart, and none ends a wait that has a limit.
Woken futex_wait_restarting(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline) {
  constexpr long kFutexWaitv = 449;
  constexpr std::uint32_t kFourBytes = 2;
  static constinit std::atomic<bool> has_waitv{true};
  if (deadline.is_never()) return futex_wait(word, expected);
  if (has_waitv.load(std::memory_order_relaxed)) {
    const struct {
      std::uint64_t value, address;
      std::uint32_t flags, reserved;
    } waiter{expected, reinterpret_cast<std::uintptr_t>(&word), kFourBytes | FUTEX_PRIVATE_FLAG, 0};
    const std::uint64_t time[] = {deadline.time() / kSecond, deadline.time() % kSecond * 1000};
    const long result = syscall(kFutexWaitv, &waiter, 1L, 0L, time, long{CLOCK_MONOTONIC});
    if (result >= 0 || errno == EAGAIN || errno == ETIMEDOUT || errno == EINTR) return futex_outcome(result, errno);
    has_waitv.store(false, std::memory_order_relaxed);
  }
  return futex_wait(word, expected, deadline) == Woken::timed_out ? Woken::timed_out : Woken::ready;
}

}  // namespace

Woken futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline) {
  // A contended lock comes here, perhaps between a failed call and its reading of errno.
  const int saved = errno;
  timespec storage;
  const long result = syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, deadline.remaining(storage), nullptr, 0);
  return futex_outcome(result, std::exchange(errno, saved));
}

void futex_wake(std::atomic<std::uint32_t>& word, int waiters) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, waiters, nullptr, nullptr, 0);
}

Woken poll(std::span<pollfd> descriptors, Deadline deadline) {
  timespec storage;
  return poll_outcome(
      syscall(SYS_ppoll, descriptors.data(), descriptors.size(), deadline.remaining(storage), nullptr, 0L));
}

// The type stays deferred even if the consumer's was asynchronous, so cancellation can strike only inside ppoll.
Woken poll_cancellable(std::span<pollfd> descriptors, Deadline deadline, const NoCancel& outer,
                       void (*on_cancel)(void*), void* context) {
  if (!outer.was_enabled()) return poll(descriptors, deadline);
  volatile int result = 0;
  pthread_cleanup_push(on_cancel, context);
  timespec storage;
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
  result = ppoll(descriptors.data(), descriptors.size(), deadline.remaining(storage), nullptr);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  pthread_cleanup_pop(0);
  return poll_outcome(result);
}

// A raw system call is no cancellation point, so the type is asynchronous for just that long. No lock is held
// meanwhile.
Woken futex_wait_cancellable(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline,
                             const NoCancel& outer, void (*on_cancel)(void*), void* context) {
  if (!outer.was_enabled()) return futex_wait_restarting(word, expected, deadline);
  volatile Woken woken = Woken::ready;
  pthread_cleanup_push(on_cancel, context);
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
  woken = futex_wait_restarting(word, expected, deadline);
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, nullptr);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  pthread_cleanup_pop(0);
  return woken;
}

// Disabling is not enough: glibc acts on a signal that is already on its way as long as the type is asynchronous.
NoCancel::NoCancel() {
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &previous_type_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_state_);
}

NoCancel::~NoCancel() {
  pthread_setcancelstate(previous_state_, nullptr);
  pthread_setcanceltype(previous_type_, nullptr);
}

bool NoCancel::was_enabled() const { return previous_state_ == PTHREAD_CANCEL_ENABLE; }

bool Signal::open() {
  descriptor_.reset(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  return is_open();
}

void Signal::raise() const {
  const std::uint64_t one = 1;
  syscall(SYS_write, fd(), &one, sizeof one);
}

void Signal::clear() const {
  std::uint64_t count = 0;
  syscall(SYS_read, fd(), &count, sizeof count);
}

void yield() { sched_yield(); }

}  // namespace dapple::os
