// Text as editors save it and web pages mangle it.
#pragma once

#include <cstddef>
#include <string_view>

#include "dat/os/heap/array.hpp"

namespace dapple::registry {

// Rewrites UTF-16 or UTF-32 as UTF-8, and leaves anything else as it is. False if memory runs out.
[[nodiscard]] bool convert_to_utf8(os::Array<char>& text);

// What a character does in a line of dat.conf.
enum class Role { ordinary, blank, invisible, quote, single_quote, control };

struct Character {
  Role role;
  std::size_t size;
};

// `text` is not empty. A byte that is not part of a UTF-8 sequence is read as Windows-1252.
Character first_character(std::string_view text);

}  // namespace dapple::registry
