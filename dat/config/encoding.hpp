// Turns the bytes of dat.conf into UTF-8, and says how to convert a file that does not declare its encoding.
#pragma once

#include <cstddef>
#include <string_view>

#include "dat/config/config.hpp"

namespace dapple::registry {

// Stands in for whatever is not valid in the file's encoding. UTF-8 never uses this byte.
inline constexpr char kUndecodable = '\xFF';

struct Encoding {
  const char* name;
  std::size_t unit_size;
  std::string_view mark;  // Empty if the file has none.
};

// The encoding that the byte-order mark declares, or UTF-8 if there is no mark.
const Encoding& declared_encoding(std::string_view bytes);

// Rewrites `text` as UTF-8, with room for one more byte. Returns 0 or an errno value.
[[nodiscard]] int convert_to_utf8(const Encoding& encoding, os::Array<char>& text);

// Only for a message: the name of the UTF-16 or UTF-32 whose zero bytes an unmarked file begins with, or null.
const char* likely_wide_encoding(std::string_view bytes);

// A problem of the whole file: `cause`, then the command that converts it from `encoding`. `path` may be null.
Problem needs_conversion(const char* cause, const char* encoding, const char* path);

}  // namespace dapple::registry
