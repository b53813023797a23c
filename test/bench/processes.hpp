// Two pinned processes that run the same function.
#pragma once

#include "test/bench/settings.hpp"
#include "test/support/child.hpp"

namespace dapple::bench {

// The leader is the process that was started. It connects, sends first and reports.
struct Role {
  bool leads;
  const test::Channel& channel;

  // Gives the other process a value, and returns the one that it gave.
  template <typename Value>
  Value trade(const Value& value) const {
    channel.put(value);
    return channel.take<Value>(std::chrono::minutes(5));
  }
  void meet() const { trade('.'); }
};

// Keeps this thread on one CPU. Threads that a library starts later inherit that, as they do in a bound MPI rank.
void pin(int cpu);

void in_two_processes(const Settings& settings, const std::function<void(const Role&)>& body);

}  // namespace dapple::bench
