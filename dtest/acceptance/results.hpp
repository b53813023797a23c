// What the tests report. The lines keep the labels and units of DAPL's dapltest, because scripts read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dtest/acceptance/order.hpp"
#include "dtest/common/latency.hpp"
#include "dtest/common/output.hpp"

namespace dapple::tools::acceptance {

// `time` is that of the slowest thread.
void report_transaction(Output& output, const Order& order, Seconds time);

struct PerformanceFigures {
  // Of the operations in the pipeline.
  Seconds time = 0;
  double percent_busy = 0;
  Latencies posts;
  Latencies reaps;

  // Of the operations that ran one at a time.
  Latencies latencies;
};
void report_performance(Output& output, const Order& order, std::uint32_t pipeline, const PerformanceFigures& figures);

// Of one limit, or of one case of a feature.
struct CaseResult {
  enum class Verdict { pass, fail, unsupported };

  std::string name;
  Verdict verdict = Verdict::pass;
  std::string cause;  // Of a failure, or of a limit that was reached.
  std::optional<std::uint64_t> count;
};
void report_case(Output& output, const CaseResult& result);

struct ServerCounts {
  unsigned passed = 0;
  unsigned failed = 0;
  unsigned refused = 0;
};
void report_server(Output& output, const ServerCounts& counts);

}  // namespace dapple::tools::acceptance
