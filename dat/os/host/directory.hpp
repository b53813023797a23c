#pragma once

#include <climits>

#include "dat/os/heap/array.hpp"

namespace dapple::os {

struct FileName {
  char chars[NAME_MAX + 1];
};

// The names in a directory that do not begin with a dot, in natural order: "ib2" before "ib10". Unlike opendir it
// stays off the process heap. Returns 0 or an errno value.
[[nodiscard]] int list_directory(const char* path, Array<FileName>& names);

}  // namespace dapple::os
