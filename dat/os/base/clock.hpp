#pragma once

#include <cstdint>
#include <ctime>

namespace dapple::os {

using Microseconds = std::uint64_t;
inline constexpr Microseconds kMillisecond = 1000;
inline constexpr Microseconds kSecond = 1000 * kMillisecond;

// The monotonic clock.
Microseconds now();

class Deadline {
 public:
  static constexpr Deadline never() { return Deadline(UINT64_MAX); }
  static Deadline after(Microseconds delay) { return Deadline(now() + delay); }

  bool is_never() const { return time_ == UINT64_MAX; }
  bool passed() const { return !is_never() && now() >= time_; }
  // The time left, not below zero, in the form that system calls take: null for never, else `&storage`.
  const timespec* remaining(timespec& storage) const;
  // On the monotonic clock.
  Microseconds time() const { return time_; }
  bool operator<(const Deadline& other) const { return time_ < other.time_; }

 private:
  explicit constexpr Deadline(Microseconds time) : time_(time) {}

  Microseconds time_;
};

}  // namespace dapple::os
