#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace dapple::os {

// An adapter's parameters in dat.conf: a word, and perhaps a port.
struct Parameters {
  explicit Parameters(const char* text) {
    constexpr const char* kBlanks = " \t";
    text += std::strspn(text, kBlanks);
    const std::size_t length = std::strcspn(text, kBlanks);
    std::memcpy(word, text, std::min(length, sizeof word - 1));
    text += length + std::strspn(text + length, kBlanks);
    const char* end = text + std::strcspn(text, kBlanks);
    if (text == end) return;
    const auto [stop, error] = std::from_chars(text, end, port);
    port_is_valid = stop == end && error == std::errc{};
  }

  char word[256] = {};
  std::uint8_t port = 0;  // Zero if none is given.
  bool port_is_valid = true;
};

}  // namespace dapple::os
