#include "dtest/transfer/old_lines.hpp"

#include <unistd.h>

#include <cinttypes>
#include <string_view>

namespace dapple::tools {
namespace {

// Of the sizes mode's several, that is the largest.
const Measurement* find_last(const Report& report, std::string_view test) {
  const Measurement* last = nullptr;
  for (const Measurement& measurement : report.measurements()) {
    if (measurement.test == test) last = &measurement;
  }
  return last;
}

double mean_microseconds(const Measurement& measurement) { return 1e6 / measurement.per_second(); }

// The measurement's time is half that of the round trips.
std::string ping_pong_text(const char* kind, const Measurement& ping_pong) {
  return format("%s PingPong: (%" PRIu64 " x %u) Total %6.2f us: latency %.2f us, BW %.2f MB/s", kind, ping_pong.count,
                ping_pong.bytes, 2 * ping_pong.time * 1e6, mean_microseconds(ping_pong),
                ping_pong.megabytes_per_second());
}

// Polls are not counted, but the field keeps the place of those after it.
std::string stream_text(const char* direction, const Measurement& stream) {
  return format("RDMA write (%s): Total=%6.2f usec, itime=%6.2f us, poll=0, %" PRIu64 " x %u, %.2f MB/sec", direction,
                stream.time * 1e6, mean_microseconds(stream), stream.count, stream.bytes,
                stream.megabytes_per_second());
}

}  // namespace

void print_old_figures(Report& report, const Options& options) {
  const std::string prefix = format("%d: ", getpid());
  if (!report.measurements().empty()) report.line("");
  for (const Measurement& each : report.measurements()) {
    if (each.test == std::string_view("RDMA write ping-pong")) report.line(prefix + ping_pong_text("RDMA write", each));
  }
  if (const auto* sends = find_last(report, "send ping-pong")) report.line(prefix + ping_pong_text("Message", *sends));
  if (const auto* writes = find_last(report, "RDMA write stream"))
    report.line(prefix + stream_text("uni-direction", *writes));
  if (const auto* writes = find_last(report, "RDMA write, both ways"))
    report.line(prefix + stream_text("bi-direction", *writes));
  if (!options.call_times) return;
  print_old_call_times(report, prefix);
  if (const auto* connect = find_last(report, "connect")) {
    report.line(format("%sconnect:   %10.2f usec", prefix.c_str(), mean_microseconds(*connect)));
  }
}

void print_old_call_times(Report& report, const std::string& prefix) {
  constexpr std::pair<const char*, const char*> kLabels[] = {
      {"dat_ia_open", "open:"},          {"dat_ia_close", "close:"},        {"dat_pz_create", "PZ create:"},
      {"dat_pz_free", "PZ free:"},       {"dat_lmr_create", "LMR create:"}, {"dat_lmr_free", "LMR free:"},
      {"dat_evd_create", "EVD create:"}, {"dat_evd_free", "EVD free:"},     {"dat_cno_create", "CNO create:"},
      {"dat_cno_free", "CNO free:"},     {"dat_ep_create", "EP create:"},   {"dat_ep_free", "EP free:"},
  };
  for (const auto& [call, label] : kLabels) {
    for (const CallLog::Total& total : report.calls()) {
      if (total.call != call) continue;
      report.line(format("%s%-11s%10.2f usec", prefix.c_str(), label, total.time / total.count * 1e6));
    }
  }
}

}  // namespace dapple::tools
