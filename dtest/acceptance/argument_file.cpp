#include "dtest/acceptance/argument_file.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "dtest/common/text.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr std::size_t kMostFileBytes = 1 << 20;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string read_text(const std::string& path) {
  const std::string name = printable(path);
  std::string text(kMostFileBytes, '\0');
  std::ifstream file(path);
  file.read(text.data(), kMostFileBytes);
  if (file.good()) throw UsageError(format("%s is too long to be a file of arguments", name.c_str()));
  if (!file.eof()) throw UsageError(format("cannot read %s: %s", name.c_str(), std::strerror(errno)));
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.find('\0') != std::string::npos) {
    throw UsageError(format("%s has zero bytes, as UTF-16 does; save it as UTF-8", name.c_str()));
  }
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace

std::vector<std::string> expand_argument_file(const std::vector<std::string>& words) {
  if (words.empty() || !words[0].starts_with("-f")) return words;
  const bool is_joined = words[0].size() > 2;
  if (!is_joined && words.size() == 1) throw UsageError("-f needs a value");
  const std::string path = is_joined ? words[0].substr(2) : words[1];

  std::vector<std::string> expanded;
  for (const std::string& line : split(read_text(path), '\n')) {
    std::istringstream stream(line);
    for (std::string word; stream >> word && word[0] != '#';) expanded.push_back(word);
  }
  if (expanded.empty()) throw UsageError(format("%s holds no arguments", printable(path).c_str()));
  expanded.insert(expanded.end(), words.begin() + (is_joined ? 1 : 2), words.end());
  return expanded;
}

}  // namespace dapple::tools::acceptance
