#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dtest/common/command_line.hpp"
#include "dtest/transfer/options.hpp"

namespace dapple::tools {

// The command line of dtestcm, dtestx or dtestsrq, on its way to becoming dtest's. All have -s, -h, -P and -v.
class OldFlags {
 public:
  // `letters` are the program's other flags, as getopt takes them. Throws UsageError, as do the other functions.
  OldFlags(const std::vector<std::string>& words, const char* letters);

  // Shows the help if it was asked for, with `flags` as the lines about the program's own.
  bool shows_help(const char* program, const char* purpose, const char* flags) const;

  // Of a flag that was given several times, the last counts.
  const Flag* find(int letter) const;
  bool has(int letter) const { return find(letter) != nullptr; }
  std::uint32_t number(int letter, std::uint32_t lowest, std::uint32_t highest, std::uint32_t otherwise) const;

  // These add to dtest's command line.
  void add(const std::vector<std::string>& words) { words_.insert(words_.end(), words.begin(), words.end()); }
  void add(const char* flag, std::uint32_t value) { add({flag, std::to_string(value)}); }
  // Of -s and -h, the later one counts.
  void add_role();
  // From -p. Returns the qualifier that DAPL's program would listen on.
  std::uint32_t add_port();

  Options options() const { return parse_options(words_); }

 private:
  CommandLine line_;
  std::vector<std::string> words_;
};

}  // namespace dapple::tools
