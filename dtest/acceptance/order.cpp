#include "dtest/acceptance/order.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cinttypes>

#include "dtest/common/memory.hpp"
#include "dtest/common/text.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr std::uint64_t kMostConnections = 4096;
constexpr std::uint64_t kMostBytes = 1U << 30;

std::atomic<std::uint64_t> memory_held = 0;

bool is_send_by(const Operation& operation, bool server) {
  return operation.transfer == Transfer::send && operation.by_server == server;
}

std::optional<std::string> find_transaction_flaw(const Order& order) {
  const std::vector<Operation>& operations = order.operations;
  for (const bool server : {false, true}) {
    if (std::none_of(operations.begin(), operations.end(), [=](auto& each) { return is_send_by(each, server); })) {
      return "a transaction needs a 'client SR' and a 'server SR'";
    }
  }
  int unanswered = 0;
  for (const Operation& operation : operations) {
    if (!operation.deferred) continue;
    if (operation.transfer != Transfer::send) return "-f goes only with SR";
    unanswered += operation.by_server ? -1 : 1;
    if (unanswered < 0) break;
  }
  if (unanswered != 0) return "each 'client SR -f' needs a 'server SR -f' after it";
  const auto last = operations.rbegin();
  if (order.validate && !(operations.size() >= kValidationSends && is_send_by(last[2], true) &&
                          is_send_by(last[1], false) && is_send_by(last[0], true))) {
    return "the sends that validation adds are missing";
  }
  return std::nullopt;
}

}  // namespace

const char* test_name(Test test) {
  constexpr const char* kNames[] = {"server", "transaction", "performance", "limit", "quit", "functional"};
  return kNames[static_cast<int>(test)];
}

std::string Operation::text() const {
  return format("%s %s %u %u", by_server ? "server" : "client", transfer_name(), segment_size, segments);
}

DAT_COUNT Order::most_segments() const {
  std::uint32_t most = 1;
  for (const Operation& operation : operations) most = std::max(most, operation.segments);
  return static_cast<DAT_COUNT>(most);
}

std::uint64_t Order::bytes() const {
  std::uint64_t total = 0;
  for (const Operation& operation : operations) total += operation.bytes();
  return total * connections();
}

std::optional<std::string> find_flaw(const Order& order) {
  if (order.iterations == 0) return "a test needs at least one iteration";
  if (order.pipeline == 0) return "a pipeline needs room for at least one operation";
  if (order.connections() == 0 || order.connections() > kMostConnections) {
    return format("a test has 1 to %" PRIu64 " connections, not %" PRIu64, kMostConnections, order.connections());
  }
  if (order.operations.size() > kMostOperations) {
    return format("a transaction has at most %zu operations, of which -V takes %zu", kMostOperations, kValidationSends);
  }
  for (const Operation& operation : order.operations) {
    if (operation.bytes() == 0 || operation.bytes() > kMostBytes || operation.segments > kMostPieces) {
      return format("'%s' must move 1 byte to 1 GiB, in at most %u segments", operation.text().c_str(), kMostPieces);
    }
  }
  if (order.test == Test::transaction) return find_transaction_flaw(order);
  if (order.test == Test::performance && order.operations[0].transfer == Transfer::send) {
    return "the performance test measures RR or RW, not SR";
  }
  return std::nullopt;
}

void require_room(const Order& order, const Adapter& adapter) {
  const DAT_IA_ATTR& limits = adapter.attributes();
  for (const Operation& operation : order.operations) {
    const std::uint64_t largest = operation.transfer == Transfer::send ? limits.max_message_size : limits.max_rdma_size;
    const DAT_COUNT most =
        operation.transfer == Transfer::read ? limits.max_iov_segments_per_rdma_read : limits.max_iov_segments_per_dto;
    if (operation.bytes() <= largest && static_cast<DAT_COUNT>(operation.segments) <= most) continue;
    throw Failure(format("'%s' is too much for adapter %s, which moves up to %s in up to %d segments",
                         operation.text().c_str(), adapter.name().c_str(), size_text(largest).c_str(), most));
  }
}

std::uint64_t memory_allowance() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)) / 4;
}

MemoryShare::MemoryShare(std::uint64_t bytes) : bytes_(bytes) {
  std::uint64_t held = memory_held;
  do {
    if (held + bytes <= memory_allowance()) continue;
    throw Failure(format("the test needs %s, which %sis over a quarter of this host's memory", size_text(bytes).c_str(),
                         held == 0 ? "" : "with those that are running "));
  } while (!memory_held.compare_exchange_weak(held, held + bytes));
}

MemoryShare::~MemoryShare() { memory_held -= bytes_; }

}  // namespace dapple::tools::acceptance
