// dtest's measurements, as tables and as JSON.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dtest/common/adapter.hpp"
#include "dtest/common/latency.hpp"
#include "dtest/common/output.hpp"

namespace dapple::tools {

struct Measurement {
  Measurement(const char* test_name, std::uint32_t size) : test(test_name), bytes(size) {}

  const char* test;
  std::uint32_t bytes;  // Of one operation.
  std::uint64_t count = 0;
  Seconds time = 0;  // Of all of them.
  Latencies latencies;
  std::optional<std::uint64_t> lost;

  std::string label() const { return bytes == 0 ? test : format("%s, %s", test, size_text(bytes).c_str()); }
  double per_second() const { return static_cast<double>(count) / time; }
  double megabytes_per_second() const { return per_second() * bytes / 1e6; }

  // One operation that was timed by itself. Of a round trip, half counts.
  void add_sample(Seconds sample) {
    latencies.add(sample);
    time += sample;
    ++count;
  }
  void add_stream(std::uint64_t operations, Seconds elapsed) {
    count += operations;
    time += elapsed;
  }
};

class Report : public Output {
 public:
  using Output::Output;

  void add(const Measurement& measurement);
  // A row of the table by size. A stream that did not run has a count of zero.
  void add_size(const Measurement& ping_pong, const Measurement& sends, const Measurement& writes,
                const Measurement& reads);
  // Keeps the log's totals, and with `shown` reports them.
  void add_call_times(const CallLog& log, bool shown);
  void add_counters(const Adapter& adapter);

  void progress(const Measurement& measurement, double fraction) {
    if (progress_is_due()) draw_progress(measurement.label(), fraction);
  }

  const std::vector<Measurement>& measurements() const { return measurements_; }
  const std::vector<CallLog::Total>& calls() const { return calls_; }

  void finish(const std::optional<std::string>& failure);

 private:
  void start_table(const std::string& heading);

  std::vector<Measurement> measurements_;
  std::vector<CallLog::Total> calls_;
};

}  // namespace dapple::tools
