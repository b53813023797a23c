#include <cstdio>

#include "dtest/common/command_line.hpp"
#include "dtest/common/text.hpp"
#include "dtest/transfer/old_lines.hpp"
#include "dtest/transfer/roles.hpp"

namespace dapple::tools {
namespace {

int dtest(const std::vector<std::string>& words) {
  const Options options = parse_options(words);
  if (options.role == Role::help) {
    std::fputs(kDtestHelp, stdout);
    return 0;
  }
  for (const std::string& warning : options.warnings) std::fprintf(stderr, "dtest: %s\n", warning.c_str());
  run_and_report(options, [&](Report& report, bool passed) {
    if (passed && (options.has_only_old_flags || options.plan.mode == Mode::classic))
      print_old_figures(report, options);
    // Scripts that were written for DAPL's dtest look for these words.
    report.line(format("\nDAPL Test Complete. %s", passed ? "PASSED" : "FAILED"));
  });
  return 0;
}

}  // namespace
}  // namespace dapple::tools

int main(int argc, char** argv) { return dapple::tools::run_program("dtest", argc, argv, dapple::tools::dtest); }
