// dtest's srq mode, under the name and with the flags of DAPL's dtestsrq.
#include "dtest/transfer/old_flags.hpp"
#include "dtest/transfer/roles.hpp"

namespace dapple::tools {
namespace {

constexpr char kFlags[] = R"(  -c COUNT         connections (default 1)
  -B COUNT         messages on each connection in a round (default 1)
  -t COUNT         rounds (default 3)
  -b BYTES         the message size (default 1024)
  -S 0             give each endpoint its own receives after all
  -u               use datagram endpoints
  -p PORT          the TCP port on which the ends meet
)";

int dtestsrq(const std::vector<std::string>& words) {
  OldFlags flags(words, "c:B:t:b:S:up:q:l:");
  if (flags.shows_help("dtestsrq", "Echoes checked messages on connections that share a receive queue.", kFlags))
    return 0;
  if (flags.has('q') || flags.has('l'))
    throw UsageError("the server tells its address itself; give -h HOST in place of -q and -l");
  const bool shares = flags.number('S', 0, INT32_MAX, 1) != 0;
  flags.add_role();
  flags.add({"--mode", "srq", "--block"});
  flags.add("--connections", flags.number('c', 1, kMostConnections, 1));
  flags.add("--burst", flags.number('B', 1, kMostBurst, 1));
  flags.add("-B", flags.number('t', 1, INT32_MAX, 3));
  if (const Flag* size = flags.find('b')) flags.add({"-b", size->value});
  if (!shares) flags.add({"--unshared"});
  if (flags.has('u')) flags.add({"--datagrams", "--spread"});
  const std::uint32_t port = flags.add_port();

  Options options = flags.options();
  options.ready_text = format(" server ready on port %u\n Accepting...", port);
  run_and_report(options, [&](Report& report, bool passed) {
    if (passed)
      report.line(format("\n DAPL %s %s Test Complete.", flags.has('u') ? "UD" : "RC", shares ? "SRQ" : "none SRQ"));
  });
  return 0;
}

}  // namespace
}  // namespace dapple::tools

int main(int argc, char** argv) { return dapple::tools::run_program("dtestsrq", argc, argv, dapple::tools::dtestsrq); }
