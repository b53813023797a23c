#include "dtest/common/latency.hpp"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

namespace dapple::tools {
namespace {

// A bucket is named by the leading bits of a float: its exponent and the top seven of its fraction.
constexpr int kDroppedBits = 16;
constexpr float kShortest = 1e-10F;

constexpr std::uint32_t leading_bits(float value) { return std::bit_cast<std::uint32_t>(value) >> kDroppedBits; }

std::size_t bucket_of(Seconds time) {
  return leading_bits(std::max(static_cast<float>(time), kShortest)) - leading_bits(kShortest);
}

Seconds middle_of(std::size_t bucket) {
  const std::uint32_t bits = static_cast<std::uint32_t>(bucket) + leading_bits(kShortest);
  return std::bit_cast<float>(bits << kDroppedBits | 1U << (kDroppedBits - 1));
}

}  // namespace

void Latencies::add(Seconds time) {
  const std::size_t bucket = bucket_of(time);
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  least_ = count_ == 0 ? time : std::min(least_, time);
  most_ = std::max(most_, time);
  total_ += time;
  ++count_;
}

Seconds Latencies::percentile(double percent) const {
  const double rank = static_cast<double>(count_) * percent / 100;
  std::size_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; static_cast<double>(seen) < rank && bucket + 1 < buckets_.size();) {
    seen += buckets_[++bucket];
  }
  return std::clamp(middle_of(bucket), least_, most_);
}

Json Latencies::microseconds() const {
  return Json::object({{"min", least() * 1e6},
                       {"p50", percentile(50) * 1e6},
                       {"p90", percentile(90) * 1e6},
                       {"p99", percentile(99) * 1e6},
                       {"p99.9", percentile(99.9) * 1e6},
                       {"max", most() * 1e6}});
}

}  // namespace dapple::tools
