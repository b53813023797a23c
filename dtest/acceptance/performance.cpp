// The performance test. The server sends a memory record, and waits for a message of the same size. In between, the
// client runs its operations twice: in a pipeline for bandwidth, and one at a time for latency.
#include <algorithm>
#include <fstream>

#include "dtest/acceptance/channel.hpp"
#include "dtest/acceptance/messages.hpp"
#include "dtest/acceptance/results.hpp"
#include "dtest/acceptance/trial.hpp"

namespace dapple::tools::acceptance {
namespace {

// The two records come first in the connection's memory.
constexpr std::size_t kDataOffset = DAT_OPTIMAL_ALIGNMENT;

// The time that all processors of the host have spent, in ticks.
struct ProcessorTimes {
  ProcessorTimes() {
    std::string label;
    double user = 0, nice = 0, system = 0;
    std::ifstream("/proc/stat") >> label >> user >> nice >> system >> idle;
    busy = user + nice + system;
  }

  double percent_busy_since(const ProcessorTimes& earlier) const {
    const double total = busy - earlier.busy + idle - earlier.idle;
    return total > 0 ? 100 * (busy - earlier.busy) / total : 0;
  }

  double busy = 0;
  double idle = 0;
};

std::uint32_t pipeline_length(const Side& side) {
  const DAT_IA_ATTR& limits = side.adapter.attributes();
  DAT_COUNT most = std::min(limits.max_dto_per_ep, limits.max_evd_qlen);
  if (side.order.operations[0].transfer == Transfer::read) most = std::min(most, limits.max_rdma_read_per_ep_out);
  return std::min({side.order.pipeline, side.order.iterations, static_cast<std::uint32_t>(std::max(most, 1))});
}

class Performance : public Trial {
 public:
  explicit Performance(const Side& side)
      : Trial(side),
        operation_(side.order.operations[0]),
        pipeline_(side.is_server ? 1 : pipeline_length(side)),
        patience_(side.alarm, side.timeout),
        channel_(side.adapter, patience_, kDataOffset + operation_.bytes(),
                 {.depth = static_cast<DAT_COUNT>(pipeline_), .pieces = side.order.most_segments()},
                 side.order.poll && !side.is_server ? Waiting::poll : Waiting::block),
        link_(channel_.link()) {
    link_.post_receive(peer_record());
  }

  void listen(DAT_CONN_QUAL first) override { channel_.listen(first, false); }

  void run(const OtherSide& other, const std::function<void(double)>& meanwhile) override {
    const auto work = [&](std::size_t /*index*/) {
      channel_.establish(other.server, side_.timeout);
      side_.is_server ? offer_memory(other.byte_order) : measure();
      channel_.part(!side_.is_server);
    };
    run_threads(1, side_.alarm, work, [&] { meanwhile(static_cast<double>(done_) / side_.order.iterations / 2); });
  }

  void report(Output& output) const override { report_performance(output, side_.order, pipeline_, figures_); }

 private:
  Segment own_record() const { return channel_.memory().first(kRecordSize); }
  Segment peer_record() const { return channel_.memory().part(kRecordSize, kRecordSize); }

  void offer_memory(std::endian client_order) {
    DAT_RMR_TRIPLET memory = channel_.memory().for_peer();
    memory.virtual_address += kDataOffset;
    write_record(own_record().bytes, memory, client_order);
    link_.send(own_record());
    link_.drain();
    // This end sees nothing of the client's work, however long that takes.
    patience_.set_timeout(HUGE_VAL);
    link_.await_message(kRecordSize);
  }

  void measure() {
    link_.await_message(kRecordSize);
    remote_ = read_record(peer_record().bytes);
    local_ = channel_.memory().part(kDataOffset, operation_.bytes()).in_pieces(operation_.segments);
    measure_bandwidth();
    measure_latency();
    channel_.send_last(own_record());
  }

  void post() {
    operation_.transfer == Transfer::read ? link_.read(local_, remote_, Link::Signal::now)
                                          : link_.write(local_, remote_);
  }

  void reap() {
    link_.reap();
    done_.store(done_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  void measure_bandwidth() {
    const std::uint32_t count = side_.order.iterations;
    const ProcessorTimes before;
    const Seconds start = now();
    Seconds last = start;
    for (std::uint32_t posted = 0, reaped = 0; reaped < count;) {
      const bool has_room = posted < count && posted - reaped < pipeline_;
      has_room ? post() : reap();
      ++(has_room ? posted : reaped);
      const Seconds time = now();
      (has_room ? figures_.posts : figures_.reaps).add(time - last);
      last = time;
    }
    figures_.time = last - start;
    figures_.percent_busy = ProcessorTimes().percent_busy_since(before);
  }

  void measure_latency() {
    // DAPL's dapltest polls here in either mode, and the figures should compare.
    link_.queues().requests.poll_from_now();
    for (std::uint32_t i = 0; i < side_.order.iterations; ++i) {
      const Seconds start = now();
      post();
      reap();
      figures_.latencies.add(now() - start);
    }
  }

  const Operation& operation_;
  std::uint32_t pipeline_;
  Patience patience_;
  Channel channel_;
  Link& link_;
  Segment local_;
  DAT_RMR_TRIPLET remote_{};
  std::atomic<std::uint64_t> done_ = 0;
  PerformanceFigures figures_;
};

}  // namespace

std::unique_ptr<Trial> make_performance(const Side& side) { return std::make_unique<Performance>(side); }

}  // namespace dapple::tools::acceptance
