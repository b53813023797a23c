#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace dapple::os {

// A thread of ours. It blocks every signal, so that the consumer's handlers run on the consumer's threads.
class Thread {
 public:
  // Returns 0 or an errno value. `name` has at most 15 characters.
  [[nodiscard]] int start(const char* name, void* (*body)(void*), void* argument);
  // Does nothing unless the thread was started.
  void join();
  bool is_current() const;
  // The kernel's number for a thread that was started. It waits for the thread to begin, if need be.
  pid_t id();

 private:
  static void* begin(void* thread);

  void* (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
  std::atomic<std::uint32_t> id_{0};
  pthread_t handle_{};
  bool started_ = false;
};

using ThreadId = pthread_t;
inline ThreadId this_thread() { return pthread_self(); }

// The caller's process id, without a system call; right after a fork too.
pid_t process_id();

}  // namespace dapple::os
