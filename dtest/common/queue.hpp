// Event dispatchers, and the ways to wait on them.
#pragma once

#include <dat2/udat.h>
#include <sched.h>

#include "dtest/common/adapter.hpp"
#include "dtest/common/watchdog.hpp"

namespace dapple::tools {

enum class Waiting { poll_then_block, block, poll, cno };

// How long to keep the processor while polling: not at all if the peer may need this same one.
Seconds busy_time();

// Polls `ready` for up to `limit`.
template <class Ready>
bool spin(Seconds limit, Ready ready) {
  static const Seconds busy = busy_time();
  Seconds start = 0;
  for (;;) {
    for (int tries = busy > 0 ? 32 : 1; tries > 0; --tries) {
      if (ready()) return true;
    }
    const Seconds time = now();
    if (start == 0) start = time;
    if (time - start >= limit) return false;
    if (time - start >= busy) sched_yield();
  }
}

class Queue {
 public:
  Queue(const Adapter& adapter, Watchdog& watchdog, DAT_EVD_FLAGS flags, DAT_COUNT length, Waiting waiting);

  DAT_EVD_HANDLE handle() const { return queue_.get(); }
  void poll_from_now() { waiting_ = Waiting::poll; }

  bool next_within(Seconds limit, DAT_EVENT& event) const;
  DAT_EVENT next(const char* what) const;
  // The next event, which must be the successful completion of `what`.
  DAT_EVENT next_completion(const char* what) const;

 private:
  bool dequeue(DAT_EVENT& event) const;
  bool block(Seconds limit, DAT_EVENT& event) const;

  Watchdog& watchdog_;
  Waiting waiting_;
  Handle notifier_;
  Handle queue_;
};

inline const DAT_DTO_COMPLETION_EVENT_DATA& completion(const DAT_EVENT& event) {
  return event.event_data.dto_completion_event_data;
}

// These throw a Failure that says what came in place of `what`.
void expect_event(const DAT_EVENT& event, int number, const char* what);
void expect_success(const DAT_EVENT& event, const char* what);
void expect_length(const DAT_EVENT& event, std::size_t length, const char* what);

}  // namespace dapple::tools
