// What dtest shows: text as the results come, or JSON at the end, and progress if stderr is a terminal.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "dtest/common/calls.hpp"
#include "dtest/common/text.hpp"
#include "dtest/transfer/latency.hpp"

namespace dapple::tools {

struct Measurement {
  Measurement(const char* test_name, std::uint32_t size) : test(test_name), bytes(size) {}

  const char* test;
  std::uint32_t bytes;  // Of one operation.
  std::uint64_t count = 0;
  Seconds time = 0;  // Of all of them.
  Latencies latencies;
  std::optional<std::uint64_t> lost;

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

class Report {
 public:
  enum class Style { text, json, silent };

  explicit Report(Style style);
  ~Report();

  // A line for people, and a member for programs.
  void line(const std::string& text);
  void fact(const char* name, const std::string& value);

  void add(const Measurement& measurement);
  // A row of the table by size. A stream that did not run has a count of zero.
  void add_size(const Measurement& ping_pong, const Measurement& sends, const Measurement& writes,
                const Measurement& reads);
  void add_call_times(const CallLog& log);

  // Shows nothing until the measurement has run for a while.
  void progress(const Measurement& measurement, double fraction) {
    if (shows_progress_) draw_progress(measurement, fraction);
  }

  void finish(const std::optional<std::string>& failure);

 private:
  void start_table(const std::string& heading);
  void record(const Measurement& measurement);
  void draw_progress(const Measurement& measurement, double fraction);
  void clear_progress();

  Style style_;
  bool shows_progress_;
  bool progress_drawn_ = false;
  Seconds next_progress_ = 0;
  // Held by pointer, so that few sources need the whole JSON library.
  std::unique_ptr<Json> facts_;
  std::unique_ptr<Json> results_;
};

}  // namespace dapple::tools
