#include "dtest/acceptance/results.hpp"

#include <nlohmann/json.hpp>

namespace dapple::tools::acceptance {
namespace {

// DAPL's dapltest means one by "MB" in the transaction test, and the other in the performance test.
constexpr double kMegabyte = 1e6;
constexpr double kMebibyte = 1 << 20;

void print_field(Output& output, const char* label, const std::string& value) {
  output.line(format("    %-20s : %s", label, value.c_str()));
}

void print_times(Output& output, const char* heading, const Latencies& times) {
  output.line(format("\n%s", heading));
  print_field(output, "Arithmetic mean", format("%.2f us", times.mean() * 1e6));
  print_field(output, "maximum", format("%.2f us", times.most() * 1e6));
  print_field(output, "minimum", format("%.2f us", times.least() * 1e6));
}

}  // namespace

void report_transaction(Output& output, const Order& order, Seconds time) {
  struct Total {
    const char* label;
    const char* key;
    std::uint64_t bytes;
  };
  Total totals[] = {
      {"Send", "send", 0}, {"Recv", "receive", 0}, {"RDMA Read", "rdma_read", 0}, {"RDMA Write", "rdma_write", 0}};
  const std::uint64_t rounds = order.connections() * order.iterations;
  for (const Operation& operation : order.operations) {
    const int row = operation.transfer == Transfer::send   ? int{operation.by_server}
                    : operation.transfer == Transfer::read ? 2
                                                           : 3;
    totals[row].bytes += rounds * operation.bytes();
  }
  const std::uint64_t operations = rounds * order.operations.size();
  const double per_second = static_cast<double>(operations) / time;

  Json& results = output.facts()["results"] = {{"threads", order.threads},       {"endpoints", order.endpoints},
                                               {"iterations", order.iterations}, {"validated", order.validate},
                                               {"operations", operations},       {"seconds", time},
                                               {"per_second", per_second}};
  output.line(format("----- Stats ---- : %u threads, %u EPs", order.threads, order.endpoints));
  output.line(format("Total WQE        : %10.2f WQE/Sec", per_second));
  output.line(format("Total Time       : %10.2f sec", time));
  for (const Total& total : totals) {
    const double megabytes = static_cast<double>(total.bytes) / kMegabyte;
    output.line(format("Total %-10s : %10.2f MB - %10.2f MB/Sec", total.label, megabytes, megabytes / time));
    results[total.key] = {{"bytes", total.bytes}, {"megabytes_per_second", megabytes / time}};
  }
}

void report_performance(Output& output, const Order& order, std::uint32_t pipeline, const PerformanceFigures& figures) {
  const Operation& operation = order.operations[0];
  const char* mode = order.poll ? "polling" : "blocking";
  const double bytes = static_cast<double>(operation.bytes()) * order.iterations;
  const double per_second = order.iterations / figures.time;
  const double bandwidth = bytes / kMebibyte / figures.time;

  output.line("------------------------- Statistics -------------------------");
  print_field(output, "Mode", mode);
  print_field(output, "Operation Type", operation.transfer_name());
  print_field(output, "Number of Operations", std::to_string(order.iterations));
  print_field(output, "Segment Size", std::to_string(operation.segment_size));
  print_field(output, "Number of Segments", std::to_string(operation.segments));
  print_field(output, "Pipeline Length", std::to_string(pipeline) + "\n");
  print_field(output, "Total Time", format("%.2f sec", figures.time));
  print_field(output, "Total Data Exchanged", format("%.2f MB", bytes / kMebibyte));
  print_field(output, "CPU Utilization", format("%.2f", figures.percent_busy));
  print_field(output, "Operation Throughput", format("%.2f ops/sec", per_second));
  print_field(output, "Bandwidth", format("%.2f MB/sec", bandwidth));
  print_times(output, "Latency", figures.latencies);
  print_times(output, "Time Per Post", figures.posts);
  print_times(output, "Time Per Reap", figures.reaps);
  output.line("\nHere 1 MB is 1048576 bytes.");
  output.line(format("raw: %s, %u, %u, %u, %u, %.2f, %.2f, %.2f, %.2f, %.2f, %.2f", operation.transfer_name(),
                     order.iterations, operation.segment_size, operation.segments, pipeline, figures.percent_busy,
                     per_second, bandwidth, figures.latencies.mean() * 1e6, figures.posts.mean() * 1e6,
                     figures.reaps.mean() * 1e6));

  Json latency = figures.latencies.microseconds();
  latency["mean"] = figures.latencies.mean() * 1e6;
  output.facts()["results"] = {{"operation", operation.transfer_name()},
                               {"mode", mode},
                               {"iterations", order.iterations},
                               {"segment_size", operation.segment_size},
                               {"segments", operation.segments},
                               {"pipeline", pipeline},
                               {"seconds", figures.time},
                               {"cpu_percent", figures.percent_busy},
                               {"per_second", per_second},
                               {"megabytes_per_second", bytes / kMegabyte / figures.time},
                               {"latency_us", latency},
                               {"post_us", figures.posts.mean() * 1e6},
                               {"reap_us", figures.reaps.mean() * 1e6}};
}

void report_case(Output& output, const CaseResult& result) {
  constexpr const char* kVerdicts[] = {"PASS", "FAIL", "UNSUPP"};
  const char* verdict = kVerdicts[static_cast<int>(result.verdict)];
  Json entry = {{"case", result.name}, {"result", verdict}};
  if (result.count) entry["count"] = *result.count;
  if (!result.cause.empty()) {
    entry["cause"] = result.cause;
    output.line("Stopped: " + result.cause);
  }
  output.line(format("Result: %s\n", verdict));
  output.facts()["results"].push_back(entry);
}

void report_server(Output& output, const ServerCounts& counts) {
  output.facts()["results"] = {{"passed", counts.passed}, {"failed", counts.failed}, {"refused", counts.refused}};
}

}  // namespace dapple::tools::acceptance
