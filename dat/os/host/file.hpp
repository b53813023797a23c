#pragma once

#include <cstddef>

#include "dat/os/heap/array.hpp"

namespace dapple::os {

// Reads a whole file, without stdio and its allocations. Returns 0 or an errno value: EFBIG beyond `limit` bytes.
[[nodiscard]] int read_file(const char* path, std::size_t limit, Array<char>& contents);

}  // namespace dapple::os
