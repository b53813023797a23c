// The transaction test, step for step as DAPL's dapltest runs it.
//
// On each connection the ends swap a memory record for each operation. Then they exchange a pair of sync messages, run
// the operations of every iteration in order, and exchange another pair. A thread runs each operation on all its
// connections before it goes on to the next.
#include <algorithm>
#include <cstring>
#include <deque>

#include "dtest/acceptance/channel.hpp"
#include "dtest/acceptance/messages.hpp"
#include "dtest/acceptance/results.hpp"
#include "dtest/acceptance/trial.hpp"

namespace dapple::tools::acceptance {
namespace {

// DAPL's server complains of any other.
constexpr char kPrivateData[] = "DAPL and RDMA rule! Test 4321.";

constexpr std::size_t kRecordsSize = kMostOperations * kRecordSize;
constexpr std::size_t kSyncSize = 64;

// A connection's memory has these parts, and then one for each operation.
enum Part : std::size_t { kOwnRecords, kPeerRecords, kOwnSync, kPeerSync, kFirstOperation };

// Where each part begins, and where the last one ends.
std::vector<std::size_t> lay_out(const Order& order) {
  std::vector<std::size_t> offsets = {0};
  const auto add = [&](std::size_t size) {
    offsets.push_back(offsets.back() +
                      (size + DAT_OPTIMAL_ALIGNMENT - 1) / DAT_OPTIMAL_ALIGNMENT * DAT_OPTIMAL_ALIGNMENT);
  };
  for (const std::size_t size : {kRecordsSize, kRecordsSize, kSyncSize, kSyncSize}) add(size);
  for (const Operation& operation : order.operations) add(operation.bytes());
  return offsets;
}

// One thread's share of the test.
class Worker {
 public:
  explicit Worker(const Side& side)
      : side_(side),
        operations_(side.order.operations),
        offsets_(lay_out(side.order)),
        patience_(side.alarm, side.timeout) {
    // Beside its operations, a connection receives the records and two sync messages.
    const EndpointShape shape{.depth = static_cast<DAT_COUNT>(operations_.size() + 3),
                              .pieces = side.order.most_segments()};
    while (channels_.size() < side.order.endpoints) {
      Channel& channel = channels_.emplace_back(side.adapter, patience_, offsets_.back(), shape,
                                                side.order.poll ? Waiting::poll : Waiting::block);
      channel.link().post_receive(part(channel, kPeerRecords, kRecordsSize));
      channel.link().post_receive(part(channel, kPeerSync, kSyncSize));
      for (std::size_t i = 0; i < operations_.size(); ++i) {
        if (is_receive(i)) channel.link().post_receive(data(channel, i));
      }
    }
  }

  void listen(DAT_CONN_QUAL first) {
    for (Channel& channel : channels_) channel.listen(first++, side_.order.reserved);
  }

  // The client's threads start their clocks together, when `connecting` has ended.
  void run(OtherSide other, Countdown& connecting) {
    for (Channel& channel : channels_) {
      channel.establish(other.server, side_.timeout, kPrivateData);
      ++other.server.qualifier;
      swap_records(channel, other.byte_order);
    }
    fill(0);
    start_together(connecting);
    const Seconds start = now();
    for (std::uint32_t iteration = 0; iteration < side_.order.iterations; ++iteration) {
      side_.alarm.heed();
      iterate(iteration);
      iterations_done_.store(iteration + 1, std::memory_order_relaxed);
    }
    end_together();
    time_ = now() - start;
    for (Channel& channel : channels_) channel.part(!side_.is_server);
  }

  std::uint32_t iterations_done() const { return iterations_done_.load(std::memory_order_relaxed); }
  Seconds time() const { return time_; }

 private:
  bool is_ours(std::size_t index) const { return operations_[index].by_server == side_.is_server; }
  bool is_receive(std::size_t index) const { return !is_ours(index) && operations_[index].transfer == Transfer::send; }
  bool brings_data_here(std::size_t index) const {
    return is_ours(index) == (operations_[index].transfer == Transfer::read);
  }

  Segment part(const Channel& channel, std::size_t number, std::size_t size) const {
    return channel.memory().part(offsets_[number], size);
  }

  Segment data(const Channel& channel, std::size_t index) const {
    return part(channel, kFirstOperation + index, operations_[index].bytes()).in_pieces(operations_[index].segments);
  }

  Bytes record(const Channel& channel, Part records, std::size_t index) const {
    return part(channel, records, kRecordsSize).bytes.subspan(index * kRecordSize, kRecordSize);
  }

  void swap_records(Channel& channel, std::endian peer_order) {
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      DAT_RMR_TRIPLET memory = channel.memory().for_peer();
      memory.virtual_address += offsets_[kFirstOperation + i];
      write_record(record(channel, kOwnRecords, i), memory, peer_order);
    }
    Link& link = channel.link();
    if (!side_.is_server) link.send(part(channel, kOwnRecords, kRecordsSize));
    link.await_message(kRecordsSize);
    if (side_.is_server) link.send(part(channel, kOwnRecords, kRecordsSize));
    link.drain();
  }

  void send_syncs() {
    for (Channel& channel : channels_) channel.link().send(part(channel, kOwnSync, kSyncSize));
  }

  void await_syncs() {
    for (Channel& channel : channels_) channel.link().await_message(kSyncSize);
  }

  void start_together(Countdown& connecting) {
    if (side_.is_server) send_syncs();
    await_syncs();
    if (!side_.is_server) {
      connecting.arrive();
      await(patience_, "the other threads to connect", [&](Seconds limit) { return connecting.ends_within(limit); });
      send_syncs();
    }
    for (Channel& channel : channels_) channel.link().drain();
  }

  void end_together() {
    if (side_.is_server) send_syncs();
    await_syncs();
    if (side_.is_server) return;
    for (Channel& channel : channels_) channel.send_last(part(channel, kOwnSync, kSyncSize));
  }

  void iterate(std::uint32_t iteration) {
    const bool is_last = iteration + 1 == side_.order.iterations;
    if (is_last) {
      for (Channel& channel : channels_) channel.link().post_receive(part(channel, kPeerSync, kSyncSize));
    }
    // The peer is then waiting for this end's next send, and so leaves the data alone.
    const std::size_t quiet_after = operations_.size() - (side_.is_server ? 2 : kValidationSends);
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      in_context(iteration, i, [&] {
        if (is_ours(i)) start(i);
        if (is_receive(i)) receive(i, !is_last);
      });
      if (!side_.order.validate || i != quiet_after) continue;
      compare(iteration);
      fill(iteration + 1);
    }
  }

  template <class Steps>
  void in_context(std::uint32_t iteration, std::size_t index, Steps steps) const {
    try {
      steps();
    } catch (const Failure& failure) {
      throw Failure(format("iteration %u, operation %zu (%s): %s", iteration + 1, index + 1,
                           operations_[index].text().c_str(), failure.what()));
    }
  }

  void start(std::size_t index) {
    const Operation& operation = operations_[index];
    for (Channel& channel : channels_) {
      Link& link = channel.link();
      const DAT_RMR_TRIPLET remote = read_record(record(channel, kPeerRecords, index));
      if (operation.transfer == Transfer::send) link.send(data(channel, index));
      if (operation.transfer == Transfer::write) link.write(data(channel, index), remote);
      if (operation.transfer == Transfer::read) link.read(data(channel, index), remote, Link::Signal::now);
    }
    if (operation.deferred && !side_.is_server) return;
    for (Channel& channel : channels_) channel.link().drain();
  }

  void receive(std::size_t index, bool post_again) {
    for (Channel& channel : channels_) {
      channel.link().await_message(operations_[index].bytes());
      if (operations_[index].deferred) channel.link().drain();
      if (post_again) channel.link().post_receive(data(channel, index));
    }
  }

  // The sends that validation adds are not validated themselves.
  std::size_t validated() const { return side_.order.validate ? operations_.size() - kValidationSends : 0; }
  static std::uint8_t value_of(std::uint32_t iteration) { return static_cast<std::uint8_t>(iteration + 1); }

  void fill(std::uint32_t iteration) {
    for (std::size_t i = 0; i < validated(); ++i) {
      if (brings_data_here(i)) continue;
      for (Channel& channel : channels_) std::ranges::fill(data(channel, i).bytes, value_of(iteration));
    }
  }

  void compare(std::uint32_t iteration) {
    constexpr const char* kKinds[] = {"an RDMA read", "an RDMA write", "a message"};
    for (std::size_t i = 0; i < validated(); ++i) {
      if (!brings_data_here(i)) continue;
      wanted_.assign(operations_[i].bytes(), value_of(iteration));
      const char* kind = kKinds[static_cast<int>(operations_[i].transfer)];
      for (Channel& channel : channels_)
        in_context(iteration, i, [&] { expect_same(data(channel, i).bytes, wanted_, kind); });
    }
  }

  const Side& side_;
  const std::vector<Operation>& operations_;
  std::vector<std::size_t> offsets_;
  Patience patience_;
  std::deque<Channel> channels_;
  std::vector<std::uint8_t> wanted_;
  std::atomic<std::uint32_t> iterations_done_ = 0;
  Seconds time_ = 0;
};

class Transaction : public Trial {
 public:
  explicit Transaction(const Side& side) : Trial(side) {
    while (workers_.size() < side.order.threads) workers_.emplace_back(side_);
  }

  void listen(DAT_CONN_QUAL first) override {
    for (std::size_t i = 0; i < workers_.size(); ++i) workers_[i].listen(first + i * side_.order.endpoints);
  }

  void run(const OtherSide& other, const std::function<void(double)>& meanwhile) override {
    Countdown connecting(workers_.size());
    const auto work = [&](std::size_t index) {
      OtherSide share = other;
      share.server.qualifier += index * side_.order.endpoints;
      workers_[index].run(share, connecting);
    };
    run_threads(workers_.size(), side_.alarm, work, [&] {
      double done = 0;
      for (const Worker& worker : workers_) done += worker.iterations_done();
      meanwhile(done / side_.order.iterations / side_.order.threads);
    });
  }

  void report(Output& output) const override {
    Seconds longest = 0;
    for (const Worker& worker : workers_) longest = std::max(longest, worker.time());
    report_transaction(output, side_.order, longest);
  }

 private:
  std::deque<Worker> workers_;
};

}  // namespace

std::unique_ptr<Trial> make_transaction(const Side& side) { return std::make_unique<Transaction>(side); }

}  // namespace dapple::tools::acceptance
