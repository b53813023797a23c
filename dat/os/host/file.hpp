#pragma once

#include <cstddef>

#include "dat/os/base/descriptor.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple::os {

// Reads a whole file, without stdio and its allocations. Returns 0 or an errno value: EFBIG beyond `limit` bytes.
[[nodiscard]] int read_file(const char* path, std::size_t limit, Array<char>& contents);

// Reads a file line by line, with no allocation. One that cannot be read has no lines, and a long line is cut short.
class LineReader {
 public:
  explicit LineReader(const char* path);

  // Without its newline, and valid until the next call. Null at the end.
  char* next();

 private:
  bool refill();

  Descriptor file_;
  char piece_[2048];
  std::size_t piece_size_ = 0;
  std::size_t position_ = 0;
  char line_[1024];
};

}  // namespace dapple::os
