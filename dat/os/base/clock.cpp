#include "dat/os/base/clock.hpp"

namespace dapple::os {

Microseconds now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<Microseconds>(time.tv_sec) * kSecond + static_cast<Microseconds>(time.tv_nsec) / 1000;
}

const timespec* Deadline::remaining(timespec& storage) const {
  if (is_never()) return nullptr;
  const Microseconds current = now();
  const Microseconds left = time_ > current ? time_ - current : 0;
  storage.tv_sec = static_cast<time_t>(left / kSecond);
  storage.tv_nsec = static_cast<long>(left % kSecond * 1000);
  return &storage;
}

}  // namespace dapple::os
