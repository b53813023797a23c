#include "dtest/transfer/report.hpp"

#include <dat2/dat_ib_extensions.h>

#include <nlohmann/json.hpp>

namespace dapple::tools {
namespace {

// About three significant digits, and never an exponent.
std::string figure(double value) {
  return format("%.*f", value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 4, value);
}

std::string bandwidth_cell(const Measurement& measurement) {
  return measurement.count == 0 || measurement.bytes == 0 ? "-" : figure(measurement.megabytes_per_second());
}

std::string latency_cells(const Latencies& latencies) {
  std::string cells;
  for (const double percent : {50, 90, 99}) {
    cells += format(" %8s", latencies.count() == 0 ? "-" : figure(latencies.percentile(percent) * 1e6).c_str());
  }
  return cells;
}

Json as_json(const Measurement& measurement) {
  Json result = {{"test", measurement.test},
                 {"bytes", measurement.bytes},
                 {"count", measurement.count},
                 {"per_second", measurement.per_second()}};
  if (measurement.bytes != 0) result["megabytes_per_second"] = measurement.megabytes_per_second();
  if (measurement.latencies.count() != 0) result["latency_us"] = measurement.latencies.microseconds();
  if (measurement.lost) result["lost"] = *measurement.lost;
  return result;
}

}  // namespace

void Report::start_table(const std::string& heading) {
  if (measurements_.empty()) line("\n" + heading);
}

void Report::add(const Measurement& measurement) {
  if (measurement.count == 0) return;
  start_table(
      "                                                 latency (us)\n"
      "test                        size    count   median      90%      99%     MB/s  per second");
  line(format("%-22s %9s %8s%s %8s %11s%s", measurement.test,
              measurement.bytes == 0 ? "-" : size_text(measurement.bytes).c_str(),
              std::to_string(measurement.count).c_str(), latency_cells(measurement.latencies).c_str(),
              bandwidth_cell(measurement).c_str(), figure(measurement.per_second()).c_str(),
              measurement.lost ? format("  (%s lost)", std::to_string(*measurement.lost).c_str()).c_str() : ""));
  measurements_.push_back(measurement);
}

void Report::add_size(const Measurement& ping_pong, const Measurement& sends, const Measurement& writes,
                      const Measurement& reads) {
  if (ping_pong.count == 0) return;
  start_table(
      "              one-way latency (us)            bandwidth (MB/s)\n"
      "     size   median      90%      99%        send  RDMA write   RDMA read");
  line(format("%9s%s %11s %11s %11s", size_text(ping_pong.bytes).c_str(), latency_cells(ping_pong.latencies).c_str(),
              bandwidth_cell(sends).c_str(), bandwidth_cell(writes).c_str(), bandwidth_cell(reads).c_str()));
  for (const Measurement* measurement : {&ping_pong, &sends, &writes, &reads}) {
    if (measurement->count != 0) measurements_.push_back(*measurement);
  }
}

void Report::add_call_times(const CallLog& log, bool shown) {
  calls_ = log.totals();
  if (!shown) return;
  line("\ncall                      count  mean (us)");
  Json& calls = facts()["calls"] = Json::array();
  for (const CallLog::Total& total : calls_) {
    const double mean = total.time / total.count * 1e6;
    line(format("%-24s %6u %10s", total.call.c_str(), total.count, figure(mean).c_str()));
    calls.push_back(Json::object({{"call", total.call}, {"count", total.count}, {"mean_us", mean}}));
  }
}

void Report::add_counters(const Adapter& adapter) {
  if (!adapter.offers(DAT_IB_ATTR_COUNTERS)) return line("The adapter keeps no counters");
  std::vector<DAT_UINT64> counters(DCNT_IA_ALL_COUNTERS);
  check("dat_ib_query_counters", dat_ib_query_counters(adapter.ia(), DCNT_IA_ALL_COUNTERS, counters.data(), 0));
  std::string text = " IA Cntrs:";
  for (const DAT_UINT64 counter : counters) text.append(" ").append(std::to_string(counter));
  line(text);
  facts()["counters"] = counters;
  // Only the provider knows their names.
  check("dat_ib_print_counters", dat_ib_print_counters(adapter.ia(), DCNT_IA_ALL_COUNTERS, 0));
}

void Report::finish(const std::optional<std::string>& failure) {
  Json& results = facts()["results"] = Json::array();
  for (const Measurement& measurement : measurements_) results.push_back(as_json(measurement));
  Output::finish(failure);
}

}  // namespace dapple::tools
