// dtest's connect mode, under the name and with the flags of DAPL's dtestcm.
#include <algorithm>
#include <cinttypes>

#include "dtest/transfer/old_flags.hpp"
#include "dtest/transfer/old_lines.hpp"
#include "dtest/transfer/roles.hpp"

namespace dapple::tools {
namespace {

constexpr char kFlags[] = R"(  -c COUNT         connections (default 1000)
  -b COUNT         connects in flight (default 100)
  -m               give each of those its own service point
  -u               use datagram endpoints
  -w               block for events, in place of polling
  -d SECONDS       the server waits before it accepts
  -p PORT          the TCP port on which the ends meet
)";

void print_closing(Report& report, Seconds time) {
  report.line("\n DAPL Connection Test Complete.");
  print_old_call_times(report, " ");
  for (const Measurement& connects : report.measurements()) {
    // Polls are not counted, but the field keeps the place of the one after it.
    report.line(format(" Connections: %8.2f usec, CPS %7.2f Total %4.2f secs, poll_cnt=0, Num=%" PRIu64,
                       1e6 / connects.per_second(), connects.per_second(), connects.time, connects.count));
  }
  report.line(format(" TOTAL: %4.2f sec", time));
}

int dtestcm(const std::vector<std::string>& words) {
  OldFlags flags(words, "c:b:muwd:p:");
  if (flags.shows_help("dtestcm", "Makes many connections through a DAT adapter, and reports their rate.", kFlags))
    return 0;
  flags.add_role();
  flags.add({"--mode", "connect", flags.has('w') ? "--block" : "-p"});
  flags.add("--connections", flags.number('c', 1, kMostConnections, 1000));
  flags.add("--burst", std::min(flags.number('b', 1, kMostConnections, 100), kMostBurst));
  if (flags.has('m')) flags.add({"--spread"});
  if (flags.has('u')) flags.add({"--datagrams"});
  if (const Flag* delay = flags.find('d')) flags.add({"-d", delay->value});
  const std::uint32_t port = flags.add_port();

  Options options = flags.options();
  options.ready_text = format(" Server ready on port %u, waiting for client", port);
  const Seconds start = now();
  run_and_report(options, [&](Report& report, bool passed) {
    if (passed) print_closing(report, now() - start);
  });
  return 0;
}

}  // namespace
}  // namespace dapple::tools

int main(int argc, char** argv) { return dapple::tools::run_program("dtestcm", argc, argv, dapple::tools::dtestcm); }
