#pragma once

#include "dtest/common/clock.hpp"

namespace dapple::tools {

// A long wait is cut into slices, between which a watchdog is asked.
inline constexpr Seconds kWaitSlice = 0.1;

class Watchdog {
 public:
  // Throws a Failure if it is no use to go on waiting for `what`.
  virtual void check_waiting(const char* what, Seconds since) = 0;

 protected:
  ~Watchdog() = default;
};

// Repeats `arrives(kWaitSlice)` for as long as there is hope of `what`.
template <class Arrives>
void await(Watchdog& watchdog, const char* what, Arrives arrives) {
  Seconds since = 0;
  while (!arrives(kWaitSlice)) {
    if (since == 0) since = now() - kWaitSlice;
    watchdog.check_waiting(what, since);
  }
}

}  // namespace dapple::tools
