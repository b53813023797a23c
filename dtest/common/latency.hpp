#pragma once

#include <cstdint>
#include <vector>

#include "dtest/common/clock.hpp"
#include "dtest/common/text.hpp"

namespace dapple::tools {

// A histogram of times, so that a long run takes no more memory than a short one. Percentiles are within 0.4%.
class Latencies {
 public:
  void add(Seconds time);

  std::uint64_t count() const { return count_; }
  Seconds least() const { return least_; }
  Seconds most() const { return most_; }
  Seconds mean() const { return total_ / static_cast<double>(count_); }
  // The least time that `percent` of the samples do not exceed. There must be a sample.
  Seconds percentile(double percent) const;
  // The extremes and the usual percentiles.
  Json microseconds() const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Seconds total_ = 0;
  Seconds least_ = 0;
  Seconds most_ = 0;
};

}  // namespace dapple::tools
