// Whether two threads slow each other. Each sends to itself, over a connection and an EVD of its own.
#include <barrier>
#include <future>

#include "test/bench/measures.hpp"
#include "test/bench/processes.hpp"
#include "test/support/buffer.hpp"
#include "test/support/pair.hpp"

namespace dapple::bench {
namespace {

double time_messages(const Settings& settings, const test::Adapter& ia, int cpu, std::barrier<>& start) {
  pin(cpu);
  const test::Evd completions = ia.make_evd(DAT_EVD_DTO_FLAG);
  const test::Listener listener(ia);
  const test::Endpoint sender(ia, {.receives = completions, .requests = completions});
  const test::Endpoint receiver(ia, {.receives = completions, .requests = completions});
  const test::Buffer source(ia, settings.size);
  const test::Buffer sink(ia, settings.size);
  source.fill(1);
  test::establish(sender, listener, receiver);
  start.arrive_and_wait();
  const double time = time_each(settings, [&](uint32_t times) {
    for (uint32_t i = 0; i < times; ++i) {
      REQUIRE_OK(receiver.receive(sink.local()));
      REQUIRE_OK(sender.send(source.local()));
      DAT_EVENT event;
      for (int left = 2; left != 0;) left -= dat_evd_dequeue(completions, &event) == DAT_SUCCESS ? 1 : 0;
    }
  });
  test::require(sink.holds(1), "the bytes that arrived are not the ones that were sent");
  return time;
}

void report_threads(const Settings& settings, const test::Adapter& first, const test::Adapter& second) {
  std::barrier start(2);
  auto other = std::async(std::launch::async, [&] { return time_messages(settings, second, settings.cpus[1], start); });
  const double own = time_messages(settings, first, settings.cpus[0], start);
  report("ns", std::max(own, other.get()));
}

}  // namespace

void threads_on_one_adapter(const Settings& settings) {
  const test::Adapter ia;
  report_threads(settings, ia, ia);
}

void threads_on_two_adapters(const Settings& settings) { report_threads(settings, test::Adapter(), test::Adapter()); }

}  // namespace dapple::bench
