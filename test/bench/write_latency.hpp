// A ping-pong in which each side writes to the other's memory and polls its own.
#pragma once

#include <atomic>
#include <span>

#include "test/bench/processes.hpp"

namespace dapple::bench {

struct Nothing {
  void operator()() const {}
};

// write() must copy `source` to the other side's `sink`. Their last byte carries the number of the round trip.
// between() runs after each look that does not find it, and taken() after the one that does.
template <typename Write, typename Between = Nothing, typename Taken = Nothing>
void report_write_latency(const Settings& settings, const Role& role, std::span<uint8_t> source,
                          std::span<uint8_t> sink, Write write, Between between = {}, Taken taken = {}) {
  const std::atomic_ref flag(sink.back());
  uint8_t number = 0;
  const auto await_number = [&] {
    while (flag.load(std::memory_order_acquire) != number) between();
    taken();
  };
  flag = number;
  role.meet();
  const double round_trip = time_each(settings, [&](uint32_t times) {
    for (uint32_t i = 0; i < times; ++i) {
      ++number;
      if (!role.leads) await_number();
      source.back() = number;
      write();
      if (role.leads) await_number();
    }
  });
  if (role.leads) report("ns", round_trip / 2);
}

}  // namespace dapple::bench
