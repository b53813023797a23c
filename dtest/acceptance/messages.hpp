// The bytes that two dapltests exchange. They are DAPL's, but for a mark and a text in what DAPL leaves unused.
#pragma once

#include <bit>
#include <string>

#include "dtest/acceptance/options.hpp"
#include "dtest/common/memory.hpp"

namespace dapple::tools::acceptance {

// The size of each message on the control connection. The functions that write one expect it zeroed.
inline constexpr std::size_t kControlSize = 8192;

struct Sender {
  bool is_ours = true;
  std::endian byte_order = std::endian::native;
};

// A client's first message. Its second is the order.
struct Hello {
  Sender sender;
  Test test;
};

// A server's answer to an order. A client of ours gets a second one when the test has ended.
struct Reply {
  Sender sender;
  std::uint32_t first_qualifier = 0;
  std::string failure;  // Empty if there is none.
};

void write_hello(Bytes message, const Order& order);
void write_order(Bytes message, const Options& options);
void write_reply(Bytes message, const Reply& reply);

// These throw a Failure that says what is wrong with the message.
Hello read_hello(Bytes message);
Order read_order(Bytes message, Test test);
Reply read_reply(Bytes message);

// A memory record is a key and an address, packed, in the byte order of its receiver.
inline constexpr std::size_t kRecordSize = 12;

void write_record(Bytes record, const DAT_RMR_TRIPLET& memory, std::endian receiver);
DAT_RMR_TRIPLET read_record(Bytes record);

}  // namespace dapple::tools::acceptance
