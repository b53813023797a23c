#pragma once

#include <pthread.h>
#include <sys/types.h>

namespace dapple::os {

// A thread of ours. It blocks every signal, so that the consumer's handlers run on the consumer's threads.
class Thread {
 public:
  // Returns 0 or an errno value. `name` has at most 15 characters.
  [[nodiscard]] int start(const char* name, void* (*body)(void*), void* argument);
  // Does nothing unless the thread was started.
  void join();
  bool is_current() const;

 private:
  pthread_t handle_{};
  bool started_ = false;
};

using ThreadId = pthread_t;
inline ThreadId this_thread() { return pthread_self(); }

// The caller's process id, without a system call; right after a fork too.
pid_t process_id();

}  // namespace dapple::os
