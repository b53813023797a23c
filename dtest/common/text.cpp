#include "dtest/common/text.hpp"

#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

namespace dapple::tools {

std::string format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char* chars = nullptr;
  const int length = vasprintf(&chars, pattern, arguments);
  va_end(arguments);
  if (length < 0) throw std::bad_alloc();
  std::string text(chars, static_cast<std::size_t>(length));
  std::free(chars);
  return text;
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || code == 0x7f) {
      result += format("\\x%02x", code);
    } else {
      result += c;
    }
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(piece.size() < text.size() ? piece.size() + 1 : piece.size());
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, const char* separator) {
  std::string text;
  for (const std::string& piece : pieces) text.append(&piece == pieces.data() ? "" : separator).append(piece);
  return text;
}

std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_decimal_or_hex(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X") ? parse_number(text.substr(2), 16) : parse_number(text);
}

std::string json_text(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string size_text(std::uint64_t bytes) {
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return std::to_string(bytes) + " " + unit;
}

}  // namespace dapple::tools
