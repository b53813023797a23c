#include "test/bench/processes.hpp"

#include <sched.h>

#include "test/support/result.hpp"

namespace dapple::bench {

void pin(int cpu) {
  if (cpu < 0) return;
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(static_cast<size_t>(cpu), &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) test::fail_system("pinning to CPU " + std::to_string(cpu));
}

void in_two_processes(const Settings& settings, const std::function<void(const Role&)>& body) {
  test::Child follower([&](const test::Channel& channel) {
    pin(settings.cpus[1]);
    body({.leads = false, .channel = channel});
  });
  pin(settings.cpus[0]);
  body({.leads = true, .channel = follower.channel()});
  if (follower.wait() != 0) test::fail("the second process failed");
}

}  // namespace dapple::bench
