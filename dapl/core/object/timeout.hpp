#pragma once

#include <dat2/udat.h>

#include "dat/os/base/clock.hpp"

namespace dapple {

inline os::Deadline deadline_of(DAT_TIMEOUT timeout) {
  return timeout == DAT_TIMEOUT_INFINITE ? os::Deadline::never() : os::Deadline::after(timeout);
}

}  // namespace dapple
