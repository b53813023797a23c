// Messages: one line on stderr in one write, beginning "dapple: ", with control characters escaped.
// Nothing here allocates, takes a lock, changes errno or is a cancellation point.
#pragma once

#include <cstdint>

namespace dapple::os {

// The bits are those of DAPL_DBG_TYPE.
enum class Topic : std::uint32_t {
  error = 0x1,
  warning = 0x2,
  events = 0x4,
  connections = 0x8,
  endpoints = 0x10,
  setup = 0x20,
};

// Reads this library's debug variables: `prefix` is "DAT" or "DAPL", giving DAT_DBG_TYPE, DAT_DBG_DEST and so on.
// Until then errors alone are written.
void configure_log(const char* prefix);

[[gnu::format(printf, 2, 3), gnu::cold]] void log(Topic topic, const char* format, ...);
[[gnu::format(printf, 1, 2), gnu::cold]] void log_error(const char* format, ...);

// strerror, without its locale look-up, which may allocate.
const char* describe(int error);

}  // namespace dapple::os
