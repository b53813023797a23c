// One line of dat.conf, split into fields: blanks, quotes, escapes and the comment.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace dapple::registry {

inline constexpr std::size_t kMostFields = 8;

struct Field {
  std::string_view text;  // A null character follows it, unless the line has a fault.
  bool quoted = false;
};

// The cause of the fault of a field that holds kUndecodable.
inline constexpr char kNotText[] = "a field is not valid in the encoding that the byte-order mark declares";

// Why a line cannot be used, and the part of it to show, if any.
struct Fault {
  const char* cause = nullptr;
  std::string_view excerpt = {};
};

struct Fields {
  Field items[kMostFields];
  std::size_t count = 0;
  Fault fault;
};

// `line` is UTF-8, apart from any kUndecodable. The fields are written over it, and over the one byte after it.
Fields split_fields(std::span<char> line);

}  // namespace dapple::registry
