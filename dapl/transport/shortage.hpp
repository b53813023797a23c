#pragma once

#include <cerrno>

#include "dapl/transport/status.hpp"

namespace dapple {

// Says on stderr that the system would not let us `act`, and returns DAT_INSUFFICIENT_RESOURCES.
[[gnu::cold]] Status report_shortage(const char* act, const char* adapter = nullptr, int error = errno);

}  // namespace dapple
