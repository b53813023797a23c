// Locks. None allocates or is a cancellation point, and all are ready without a constructor having run.
#pragma once

#include <atomic>
#include <cstdint>

namespace dapple::os {

// For the data path and other short sections. A waiter soon gives up its CPU, since the holder may need it.
class SpinLock {
 public:
  [[nodiscard]] bool try_lock() {
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
    // The compiler takes four instructions for this.
    bool was_held = false;
    asm volatile("lock btsl $0, %1" : "=@ccc"(was_held), "+m"(held_) : : "memory");
    return !was_held;
#else
    return held_.exchange(1, std::memory_order_acquire) == 0;
#endif
  }
  void lock() {
    if (!try_lock()) [[unlikely]] {
      lock_contended();
    }
  }
  void unlock() { held_.store(0, std::memory_order_release); }

 private:
  [[gnu::cold, gnu::noinline]] void lock_contended();

  std::atomic<std::uint32_t> held_{0};
};

// Sleeps when contended.
class Mutex {
 public:
  void lock();
  void unlock();

 private:
  std::atomic<std::uint32_t> state_{0};
};

template <typename Lock>
class [[nodiscard]] Guard {
 public:
  explicit Guard(Lock& lock) : lock_(lock) { lock_.lock(); }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() { lock_.unlock(); }

 private:
  Lock& lock_;
};

// Lets go of a lock that is held, for as long as it lives.
template <typename Lock>
class [[nodiscard]] Unguard {
 public:
  explicit Unguard(Lock& lock) : lock_(lock) { lock_.unlock(); }
  Unguard(const Unguard&) = delete;
  Unguard& operator=(const Unguard&) = delete;
  ~Unguard() { lock_.lock(); }

 private:
  Lock& lock_;
};

// One step of a busy wait.
inline void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace dapple::os
