// What must hold of the dat.conf parser for any bytes at all. The unit tests use it, and ./fuzz runs it under
// libFuzzer.
#include "test/registry/config_fuzzer.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <set>
#include <string>

namespace dapple::test {
namespace {

std::string quote(std::string_view field) {
  std::string text = "\"";
  for (const char character : field) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + "\" ";
}

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x7F; });
}

bool has_control(std::string_view text) {
  return std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
}

std::string write_back(const registry::Declaration& line) {
  return quote(line.name) + "u" + std::to_string(line.major) + "." + std::to_string(line.minor) +
         (line.thread_safe ? " threadsafe" : " nonthreadsafe") + " default " + quote(line.library) + "dapl.2.0 " +
         quote(line.parameters);
}

}  // namespace

registry::Config parse_text(std::string_view bytes) {
  registry::Config config;
  if (!config.text.resize(bytes.size())) throw std::bad_alloc();
  std::copy(bytes.begin(), bytes.end(), config.text.begin());
  if (!parse_config(config)) throw std::bad_alloc();
  return config;
}

const char* broken_promise(std::string_view bytes) {
  const registry::Config config = parse_text(bytes);
  // The file as a whole may have two: its encoding, and the count of further bad lines.
  if (config.problems.size() > registry::kMostProblems + 2) return "there are too many problems";
  std::set<unsigned> lines;
  for (const registry::Problem& problem : config.problems) {
    if (problem.line != 0 && !lines.insert(problem.line).second) return "a line has two problems";
    if (problem.cause[0] == '\0' || has_control(problem.cause) || !is_ascii(problem.cause))
      return "a cause is not printable";
  }
  for (const registry::Declaration& line : config.declarations) {
    if (!lines.insert(line.line).second) return "a line has two results";
    if (line.name[0] == '\0' || std::string_view(line.name).size() > 255) return "a name has a bad length";
    const std::string text = write_back(line);
    if (has_control(text)) return "a field holds a control character";
    const registry::Config again = parse_text(text);
    if (again.declarations.size() != 1 || write_back(again.declarations[0]) != text)
      return "an entry does not read back";
  }
  return nullptr;
}

}  // namespace dapple::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const char* promise = dapple::test::broken_promise({reinterpret_cast<const char*>(data), size});
  if (promise == nullptr) return 0;
  std::fprintf(stderr, "%s\n", promise);
  std::abort();
}
