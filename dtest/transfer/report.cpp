#include "dtest/transfer/report.hpp"

#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

namespace dapple::tools {
namespace {

constexpr Seconds kQuietTime = 1;
constexpr Seconds kRedrawTime = 0.1;

double per_second(const Measurement& measurement) { return static_cast<double>(measurement.count) / measurement.time; }
double megabytes_per_second(const Measurement& measurement) {
  return per_second(measurement) * measurement.bytes / 1e6;
}

// About three significant digits, and never an exponent.
std::string figure(double value) {
  return format("%.*f", value >= 100 ? 0 : value >= 10 ? 1 : value >= 0.1 ? 2 : 4, value);
}

std::string bandwidth_cell(const Measurement& measurement) {
  return measurement.count == 0 || measurement.bytes == 0 ? "-" : figure(megabytes_per_second(measurement));
}

std::string latency_cells(const Latencies& latencies) {
  std::string cells;
  for (const double percent : {50, 90, 99}) {
    cells += format(" %8s", latencies.count() == 0 ? "-" : figure(latencies.percentile(percent) * 1e6).c_str());
  }
  return cells;
}

Json latency_json(const Latencies& latencies) {
  return Json::object({{"min", latencies.least() * 1e6},
                       {"p50", latencies.percentile(50) * 1e6},
                       {"p90", latencies.percentile(90) * 1e6},
                       {"p99", latencies.percentile(99) * 1e6},
                       {"p99.9", latencies.percentile(99.9) * 1e6},
                       {"max", latencies.most() * 1e6}});
}

}  // namespace

Report::Report(Style style)
    : style_(style),
      shows_progress_(style != Style::silent && isatty(STDERR_FILENO) != 0),
      facts_(std::make_unique<Json>()),
      results_(std::make_unique<Json>(Json::array())) {}

Report::~Report() = default;

void Report::fact(const char* name, const std::string& value) { (*facts_)[name] = value; }

void Report::line(const std::string& text) {
  clear_progress();
  if (style_ == Style::text) std::puts(text.c_str());
}

void Report::start_table(const std::string& heading) {
  if (results_->empty()) line("\n" + heading);
}

void Report::record(const Measurement& measurement) {
  if (measurement.count == 0) return;
  Json result = {{"test", measurement.test},
                 {"bytes", measurement.bytes},
                 {"count", measurement.count},
                 {"per_second", per_second(measurement)}};
  if (measurement.bytes != 0) result["megabytes_per_second"] = megabytes_per_second(measurement);
  if (measurement.latencies.count() != 0) result["latency_us"] = latency_json(measurement.latencies);
  if (measurement.lost) result["lost"] = *measurement.lost;
  results_->push_back(result);
}

void Report::add(const Measurement& measurement) {
  if (measurement.count == 0) return;
  start_table(
      "                                                 latency (us)\n"
      "test                        size    count   median      90%      99%     MB/s  per second");
  line(format("%-22s %9s %8s%s %8s %11s%s", measurement.test,
              measurement.bytes == 0 ? "-" : size_text(measurement.bytes).c_str(),
              std::to_string(measurement.count).c_str(), latency_cells(measurement.latencies).c_str(),
              bandwidth_cell(measurement).c_str(), figure(per_second(measurement)).c_str(),
              measurement.lost ? format("  (%s lost)", std::to_string(*measurement.lost).c_str()).c_str() : ""));
  record(measurement);
}

void Report::add_size(const Measurement& ping_pong, const Measurement& sends, const Measurement& writes,
                      const Measurement& reads) {
  if (ping_pong.count == 0) return;
  start_table(
      "              one-way latency (us)            bandwidth (MB/s)\n"
      "     size   median      90%      99%        send  RDMA write   RDMA read");
  line(format("%9s%s %11s %11s %11s", size_text(ping_pong.bytes).c_str(), latency_cells(ping_pong.latencies).c_str(),
              bandwidth_cell(sends).c_str(), bandwidth_cell(writes).c_str(), bandwidth_cell(reads).c_str()));
  for (const Measurement* measurement : {&ping_pong, &sends, &writes, &reads}) record(*measurement);
}

void Report::add_call_times(const CallLog& log) {
  line("\ncall                      count  mean (us)");
  Json& calls = (*facts_)["calls"] = Json::array();
  for (const CallLog::Total& total : log.totals()) {
    const double mean = total.time / total.count * 1e6;
    line(format("%-24s %6u %10s", total.call.c_str(), total.count, figure(mean).c_str()));
    calls.push_back(Json::object({{"call", total.call}, {"count", total.count}, {"mean_us", mean}}));
  }
}

void Report::draw_progress(const Measurement& measurement, double fraction) {
  const Seconds time = now();
  if (next_progress_ == 0) next_progress_ = time + kQuietTime;
  if (time < next_progress_) return;
  next_progress_ = time + kRedrawTime;
  progress_drawn_ = true;
  const std::string size = measurement.bytes == 0 ? "" : ", " + size_text(measurement.bytes);
  std::fprintf(stderr, "\r%s%s: %.0f%%\033[K", measurement.test, size.c_str(), fraction * 100);
}

void Report::clear_progress() {
  if (progress_drawn_) std::fputs("\r\033[K", stderr);
  progress_drawn_ = false;
  next_progress_ = 0;
}

void Report::finish(const std::optional<std::string>& failure) {
  // Scripts that were written for DAPL's dtest look for these words.
  line(format("\nDAPL Test Complete. %s", failure ? "FAILED" : "PASSED"));
  if (style_ != Style::json) return;
  (*facts_)["results"] = *results_;
  (*facts_)["passed"] = !failure;
  if (failure) fact("error", *failure);
  std::fputs(json_text(*facts_).c_str(), stdout);
}

}  // namespace dapple::tools
