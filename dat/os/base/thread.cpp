#include "dat/os/base/thread.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "dat/os/base/wait.hpp"

namespace dapple::os {
namespace {

// Stays zero if a fork could not be noticed.
std::atomic<pid_t> known_process_id{0};

void learn_process_id() { known_process_id.store(getpid(), std::memory_order_relaxed); }

[[gnu::constructor(101)]] void follow_forks() {
  if (pthread_atfork(nullptr, nullptr, learn_process_id) == 0) learn_process_id();
}

}  // namespace

int Thread::start(const char* name, void* (*body)(void*), void* argument) {
  NoCancel no_cancel;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  // Set first, since the new thread may ask is_current() at once.
  started_ = true;
  body_ = body;
  argument_ = argument;
  id_ = 0;
  const int error = pthread_create(&handle_, nullptr, begin, this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (error == 0) {
    pthread_setname_np(handle_, name);
  } else {
    started_ = false;
  }
  return error;
}

void* Thread::begin(void* thread) {
  auto& self = *static_cast<Thread*>(thread);
  self.id_.store(static_cast<std::uint32_t>(syscall(SYS_gettid)));
  futex_wake(self.id_);
  return self.body_(self.argument_);
}

pid_t Thread::id() {
  while (id_.load() == 0) futex_wait(id_, 0);
  return static_cast<pid_t>(id_.load());
}

void Thread::join() {
  if (!started_) return;
  NoCancel no_cancel;
  pthread_join(handle_, nullptr);
  started_ = false;
}

bool Thread::is_current() const { return started_ && pthread_equal(handle_, pthread_self()) != 0; }

pid_t process_id() {
  const pid_t id = known_process_id.load(std::memory_order_relaxed);
  return id != 0 ? id : getpid();
}

}  // namespace dapple::os
