#include <cstdio>

#include "dtest/acceptance/roles.hpp"
#include "dtest/common/command_line.hpp"

namespace dapple::tools::acceptance {
namespace {

int dapltest(const std::vector<std::string>& words) {
  const Options options = parse_options(words);
  if (options.help) {
    std::fputs(kDapltestHelp, stdout);
    return 0;
  }
  const Test test = options.order.test;
  const auto run = test == Test::server       ? run_server
                   : test == Test::limit      ? run_limits
                   : test == Test::functional ? run_functional
                                              : run_client;
  CallLog log(options.verbose ? "dapltest" : nullptr);
  Output output(options.json ? Output::Style::json : Output::Style::text);
  output.fact("test", test_name(test));
  output.fact("adapter", options.adapter);
  std::optional<std::string> failure;
  try {
    run(options, log, output);
    log.check_releases();
  } catch (const Failure& error) {
    failure = error.what();
  }

  // Scripts that were written for DAPL's dapltest wait for these lines.
  if (run == run_server) output.line(format("DT_cs_Server (%s):  Exiting.", printable(options.adapter).c_str()));
  if (run == run_client) output.line("DT_cs_Client: ========== End of Work -- Client Exiting");
  output.finish(failure);
  if (failure) throw Failure(*failure);
  return 0;
}

}  // namespace
}  // namespace dapple::tools::acceptance

int main(int argc, char** argv) {
  return dapple::tools::run_program("dapltest", argc, argv, dapple::tools::acceptance::dapltest);
}
