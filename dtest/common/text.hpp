// Text in and out, and the exceptions that carry it to the user.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace dapple::tools {

// Exit status 1.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

// Exit status 2.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

// With control characters escaped, for text that came from a file or a peer.
std::string printable(std::string_view text);

// The pieces that are not empty.
std::vector<std::string> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& pieces, const char* separator);

// Empty unless all of `text` is digits of that base.
std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);
std::optional<std::uint64_t> parse_decimal_or_hex(std::string_view text);

// Its objects keep their members in the order in which they were added.
using Json = nlohmann::ordered_json;

// Indented, and ending in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);

// Such as "24 B" or "64 KiB". Exact: a size that no larger unit divides stays in bytes.
std::string size_text(std::uint64_t bytes);

}  // namespace dapple::tools
