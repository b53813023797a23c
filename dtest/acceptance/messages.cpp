// Numbers in control messages have 32 bits and are little-endian. Each table below gives their offsets.
#include "dtest/acceptance/messages.hpp"

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "dtest/common/text.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr std::uint32_t kProtocolVersion = 6;
constexpr std::string_view kOurMark = "dapple dapltest 1";
constexpr std::size_t kNameSize = 256;
constexpr std::size_t kFailureSize = 1024;

namespace header {
enum : std::size_t { version = 0, is_little_endian = 4 };
}
namespace hello {
enum : std::size_t { test = 8, connections = 12, mark = 256 };
}
namespace reply {
enum : std::size_t { first_qualifier = 8, failure = 512 };
}
namespace transaction {
enum : std::size_t { host = 8, iterations = 264, threads = 268, endpoints = 272, reserved = 280, debug = 284 };
enum : std::size_t { validate = 288, poll = 292, qualifier = 296, adapter = 304, qos = 560, count = 564, first = 568 };
}  // namespace transaction
namespace step {
enum : std::size_t { by_server = 0, transfer = 4, segments = 8, segment_size = 12, deferred = 16, size = 20 };
}
namespace performance {
enum : std::size_t { host = 8, adapter = 264, qos = 520, debug = 524, poll = 528, iterations = 532, pipeline = 536 };
enum : std::size_t { transfer = 540, segment_size = 544, segments = 548, qualifier = 556 };
}  // namespace performance
namespace quit {
enum : std::size_t { host = 0, adapter = 256, debug = 512, qos = 516, qualifier = 520 };
}

template <class Number>
void put(Bytes message, std::size_t offset, Number number) {
  const std::uint32_t word = htole32(static_cast<std::uint32_t>(number));
  std::memcpy(&message[offset], &word, sizeof word);
}

std::uint32_t get(Bytes message, std::size_t offset) {
  std::uint32_t word = 0;
  std::memcpy(&word, &message[offset], sizeof word);
  return le32toh(word);
}

void put_text(Bytes message, std::size_t offset, std::string_view text, std::size_t room = kNameSize) {
  std::copy_n(text.begin(), std::min(text.size(), room - 1), &message[offset]);
}

std::string get_text(Bytes message, std::size_t offset, std::size_t room = kNameSize) {
  const Bytes field = message.subspan(offset, room);
  return {field.begin(), std::find(field.begin(), field.end(), 0)};
}

void write_header(Bytes message) {
  put(message, header::version, kProtocolVersion);
  put(message, header::is_little_endian, std::endian::native == std::endian::little);
}

Sender read_sender(Bytes message) {
  return {get_text(message, hello::mark) == kOurMark,
          get(message, header::is_little_endian) != 0 ? std::endian::little : std::endian::big};
}

void require_version(Bytes message, const char* sender) {
  const std::uint32_t version = get(message, header::version);
  if (version == kProtocolVersion) return;
  throw Failure(format("the %s speaks version %u of dapltest's protocol, not %u", sender, version, kProtocolVersion));
}

Transfer read_transfer(Bytes message, std::size_t offset) {
  const std::uint32_t number = get(message, offset);
  if (number >= std::size(kTransferNames)) throw Failure(format("the order has an unknown transfer, %u", number));
  return static_cast<Transfer>(number);
}

void write_transaction(Bytes message, const Options& options) {
  const Order& order = options.order;
  write_header(message);
  put_text(message, transaction::host, options.host);
  put_text(message, transaction::adapter, options.adapter);
  put(message, transaction::qualifier, options.qualifier);
  put(message, transaction::qos, options.qos);
  put(message, transaction::debug, options.verbose);
  put(message, transaction::iterations, order.iterations);
  put(message, transaction::threads, order.threads);
  put(message, transaction::endpoints, order.endpoints);
  put(message, transaction::reserved, order.reserved);
  put(message, transaction::validate, order.validate);
  put(message, transaction::poll, order.poll);
  put(message, transaction::count, order.operations.size());
  Bytes entry = message.subspan(transaction::first);
  for (const Operation& operation : order.operations) {
    put(entry, step::by_server, operation.by_server);
    put(entry, step::transfer, operation.transfer);
    put(entry, step::segments, operation.segments);
    put(entry, step::segment_size, operation.segment_size);
    put(entry, step::deferred, operation.deferred);
    entry = entry.subspan(step::size);
  }
}

void read_transaction(Bytes message, Order& order) {
  order.iterations = get(message, transaction::iterations);
  order.threads = get(message, transaction::threads);
  order.endpoints = get(message, transaction::endpoints);
  order.reserved = get(message, transaction::reserved) != 0;
  order.validate = get(message, transaction::validate) != 0;
  order.poll = get(message, transaction::poll) != 0;
  const std::uint32_t count = get(message, transaction::count);
  if (count > kMostOperations) throw Failure(format("the order has %u operations, over %zu", count, kMostOperations));
  for (std::size_t i = 0; i < count; ++i) {
    const Bytes entry = message.subspan(transaction::first + i * step::size);
    order.operations.push_back({get(entry, step::by_server) != 0, read_transfer(entry, step::transfer),
                                get(entry, step::segment_size), get(entry, step::segments),
                                get(entry, step::deferred) != 0});
  }
}

void write_performance(Bytes message, const Options& options) {
  const Operation& operation = options.order.operations[0];
  write_header(message);
  put_text(message, performance::host, options.host);
  put_text(message, performance::adapter, options.adapter);
  put(message, performance::qualifier, options.qualifier);
  put(message, performance::qos, options.qos);
  put(message, performance::debug, options.verbose);
  put(message, performance::poll, options.order.poll);
  put(message, performance::iterations, options.order.iterations);
  put(message, performance::pipeline, options.order.pipeline);
  put(message, performance::transfer, operation.transfer);
  put(message, performance::segment_size, operation.segment_size);
  put(message, performance::segments, operation.segments);
}

void read_performance(Bytes message, Order& order) {
  order.poll = get(message, performance::poll) != 0;
  order.iterations = get(message, performance::iterations);
  order.pipeline = get(message, performance::pipeline);
  order.operations.push_back({false, read_transfer(message, performance::transfer),
                              get(message, performance::segment_size), get(message, performance::segments)});
}

void write_quit(Bytes message, const Options& options) {
  put_text(message, quit::host, options.host);
  put_text(message, quit::adapter, options.adapter);
  put(message, quit::debug, options.verbose);
  put(message, quit::qos, options.qos);
  put(message, quit::qualifier, options.qualifier);
}

}  // namespace

void write_hello(Bytes message, const Order& order) {
  write_header(message);
  put(message, hello::test, order.test);
  put(message, hello::connections, order.test == Test::quit ? 0 : order.connections());
  put_text(message, hello::mark, kOurMark);
}

Hello read_hello(Bytes message) {
  require_version(message, "client");
  const auto test = static_cast<Test>(get(message, hello::test));
  if (test != Test::transaction && test != Test::performance && test != Test::quit) {
    throw Failure(format("the client asks for an unknown test, %u", get(message, hello::test)));
  }
  return {read_sender(message), test};
}

void write_order(Bytes message, const Options& options) {
  const Test test = options.order.test;
  (test == Test::transaction ? write_transaction
   : test == Test::quit      ? write_quit
                             : write_performance)(message, options);
}

Order read_order(Bytes message, Test test) {
  Order order;
  order.test = test;
  if (test == Test::transaction) read_transaction(message, order);
  if (test == Test::performance) read_performance(message, order);
  if (const auto flaw = find_flaw(order)) throw Failure(*flaw);
  return order;
}

void write_reply(Bytes message, const Reply& answer) {
  write_header(message);
  // A wrong version is the only refusal that DAPL's client understands.
  if (!answer.failure.empty()) put(message, header::version, 0);
  put(message, reply::first_qualifier, answer.first_qualifier);
  put_text(message, hello::mark, kOurMark);
  put_text(message, reply::failure, answer.failure, kFailureSize);
}

Reply read_reply(Bytes message) {
  Reply answer{read_sender(message), get(message, reply::first_qualifier), ""};
  if (answer.sender.is_ours) answer.failure = printable(get_text(message, reply::failure, kFailureSize));
  if (answer.failure.empty()) require_version(message, "server");
  return answer;
}

void write_record(Bytes record, const DAT_RMR_TRIPLET& memory, std::endian receiver) {
  const bool little = receiver == std::endian::little;
  const std::uint32_t key = little ? htole32(memory.rmr_context) : htobe32(memory.rmr_context);
  const std::uint64_t address = little ? htole64(memory.virtual_address) : htobe64(memory.virtual_address);
  std::memcpy(record.data(), &key, sizeof key);
  std::memcpy(&record[sizeof key], &address, sizeof address);
}

DAT_RMR_TRIPLET read_record(Bytes record) {
  DAT_RMR_TRIPLET memory{};
  std::memcpy(&memory.rmr_context, record.data(), sizeof memory.rmr_context);
  std::memcpy(&memory.virtual_address, &record[sizeof memory.rmr_context], sizeof memory.virtual_address);
  return memory;
}

}  // namespace dapple::tools::acceptance
