#include "dat/config/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>

namespace dapple::registry {
namespace {

using namespace std::string_view_literals;

// UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
constexpr Encoding kEncodings[] = {
    {"UTF-32LE", 4, "\xFF\xFE\0\0"sv}, {"UTF-32BE", 4, "\0\0\xFE\xFF"sv}, {"UTF-16LE", 2, "\xFF\xFE"},
    {"UTF-16BE", 2, "\xFE\xFF"},       {"UTF-8", 1, "\xEF\xBB\xBF"},      {"UTF-8", 1, ""},
};

// Whether the path fits in a message, and means the same there between a shell's single quotes.
bool can_be_quoted(std::string_view path) {
  constexpr std::size_t kLongestPath = 256;
  return path.size() <= kLongestPath &&
         std::all_of(path.begin(), path.end(), [](char each) { return each >= ' ' && each <= '~' && each != '\''; });
}

}  // namespace

const Encoding& declared_encoding(std::string_view bytes) {
  return *std::find_if(std::begin(kEncodings), std::end(kEncodings),
                       [&](const Encoding& each) { return bytes.starts_with(each.mark); });
}

int convert_to_utf8(const Encoding& encoding, os::Array<char>& text) {
  // Only UTF-16 can grow: two of its bytes may become three.
  os::Array<char> converted;
  if (!converted.resize((encoding.unit_size == 2 ? text.size() / 2 * 3 : text.size()) + 1)) return ENOMEM;
  iconv_t converter = iconv_open("UTF-8", encoding.name);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return errno;

  char* in = text.data() + encoding.mark.size();
  std::size_t left = text.size() - encoding.mark.size();
  char* out = converted.data();
  std::size_t room = converted.size();
  // A comment may hold any bytes, so it is for the grammar to say whether an invalid one matters.
  while (left != 0 && iconv(converter, &in, &left, &out, &room) == SIZE_MAX && left >= encoding.unit_size) {
    in += encoding.unit_size;
    left -= encoding.unit_size;
    *out++ = kUndecodable;
    --room;
  }
  iconv_close(converter);
  text = std::move(converted);
  return text.resize(text.size() - room) ? 0 : ENOMEM;
}

const char* likely_wide_encoding(std::string_view bytes) {
  if (bytes.size() < 4) return nullptr;
  if (bytes[0] != 0 && bytes[1] == 0) return bytes[2] == 0 && bytes[3] == 0 ? "UTF-32LE" : "UTF-16LE";
  if (bytes[0] == 0 && bytes[1] != 0) return "UTF-16BE";
  return bytes.starts_with("\0\0\0"sv) && bytes[3] != 0 ? "UTF-32BE" : nullptr;
}

Problem needs_conversion(const char* cause, const char* encoding, const char* path) {
  Problem problem{0, ""};
  std::snprintf(problem.cause, sizeof problem.cause,
                "%s; convert the file, and copy the result over it: iconv -f %s -t UTF-8 <'%s' >dat.conf.utf8", cause,
                encoding, path != nullptr && can_be_quoted(path) ? path : "FILE");
  return problem;
}

}  // namespace dapple::registry
