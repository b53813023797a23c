#pragma once

#include <cstdint>
#include <optional>

namespace dapple::os {

// Null if unset or empty, and always in a set-uid program.
const char* variable(const char* name);

// A number in decimal, hex or octal. A value that is malformed or out of range is reported by name and counts as unset.
std::optional<std::uint64_t> number_variable(const char* name, std::uint64_t lowest, std::uint64_t highest);

}  // namespace dapple::os
