#include "dat/os/base/environment.hpp"

#include <cctype>
#include <cerrno>
#include <cinttypes>
#include <cstdlib>

#include "dat/os/base/log.hpp"

namespace dapple::os {

const char* variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr || *value == '\0' ? nullptr : value;
}

std::optional<std::uint64_t> number_variable(const char* name, std::uint64_t lowest, std::uint64_t highest) {
  const char* text = variable(name);
  if (text == nullptr) return std::nullopt;
  char* end = nullptr;
  errno = 0;
  const std::uint64_t value = std::strtoull(text, &end, 0);
  // strtoull would accept a sign, and wrap.
  const bool is_number = std::isdigit(static_cast<unsigned char>(*text)) != 0 && *end == '\0' && errno == 0;
  if (is_number && value >= lowest && value <= highest) return value;
  log_error("ignoring %s=%s: expected a number from %" PRIu64 " to %" PRIu64, name, text, lowest, highest);
  return std::nullopt;
}

}  // namespace dapple::os
