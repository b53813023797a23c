// Blocking and waking. These are raw system calls, so none is a cancellation point unless it says so.
#pragma once

#include <poll.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "dat/os/base/clock.hpp"
#include "dat/os/base/descriptor.hpp"

namespace dapple::os {

enum class Woken { ready, timed_out, interrupted };

// Sleeps while `word` holds `expected`. It may return ready spuriously. The word is private to the process.
Woken futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline = Deadline::never());
void futex_wake(std::atomic<std::uint32_t>& word, int waiters = INT32_MAX);

Woken poll(std::span<pollfd> descriptors, Deadline deadline);

// For a thread inside NoCancel. Cancellation is as the consumer had it while the thread sleeps, and if it strikes,
// `on_cancel(context)` runs first.
class NoCancel;
Woken poll_cancellable(std::span<pollfd> descriptors, Deadline deadline, const NoCancel& outer,
                       void (*on_cancel)(void*), void* context);
// The same for futex_wait(). It needs no descriptor, and goes on waiting after a signal handler that has SA_RESTART.
Woken futex_wait_cancellable(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline,
                             const NoCancel& outer, void (*on_cancel)(void*), void* context);

// Holds off pthread_cancel, of either type, so that a thread never dies holding one of our locks.
class [[nodiscard]] NoCancel {
 public:
  NoCancel();
  NoCancel(const NoCancel&) = delete;
  NoCancel& operator=(const NoCancel&) = delete;
  ~NoCancel();

  bool was_enabled() const;

 private:
  int previous_state_;
  int previous_type_;
};

// A level that poll can wait for: an eventfd, non-blocking.
class Signal {
 public:
  // On failure errno says why.
  [[nodiscard]] bool open();
  bool is_open() const { return descriptor_.is_open(); }
  int fd() const { return descriptor_.get(); }
  void raise() const;
  void clear() const;

 private:
  Descriptor descriptor_;
};

// Offers the CPU to another runnable thread.
void yield();

}  // namespace dapple::os
