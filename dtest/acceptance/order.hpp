// The test that a client orders from a server. The enumerations have the values of the wire.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dtest/common/adapter.hpp"

namespace dapple::tools::acceptance {

enum class Test : std::uint32_t { server, transaction, performance, limit, quit, functional };
enum class Transfer : std::uint32_t { read, write, send };

inline constexpr const char* kTransferNames[] = {"RR", "RW", "SR"};
inline constexpr std::size_t kMostOperations = 100;

// Validation adds these sends to each iteration: the server's, the client's, and the server's again.
inline constexpr std::size_t kValidationSends = 3;

const char* test_name(Test test);

struct Operation {
  bool by_server = false;
  Transfer transfer = Transfer::write;
  std::uint32_t segment_size = 4096;
  std::uint32_t segments = 1;
  bool deferred = false;  // The flag -f.

  std::uint64_t bytes() const { return std::uint64_t{segment_size} * segments; }
  const char* transfer_name() const { return kTransferNames[static_cast<int>(transfer)]; }
  // As on the command line, such as "client SR 4096 1".
  std::string text() const;
};

struct Order {
  Test test = Test::server;
  std::uint32_t iterations = 1000;
  std::uint32_t threads = 1;
  std::uint32_t endpoints = 1;  // Of each thread.
  std::uint32_t pipeline = UINT32_MAX;
  bool reserved = false;
  bool validate = false;
  bool poll = false;
  std::vector<Operation> operations;

  std::uint64_t connections() const { return std::uint64_t{threads} * endpoints; }
  DAT_COUNT most_segments() const;
  // Of the data at one end.
  std::uint64_t bytes() const;
};

// Why no adapter could carry out the order, if so.
std::optional<std::string> find_flaw(const Order& order);

// Throws a Failure if an operation is too large for this adapter.
void require_room(const Order& order, const Adapter& adapter);

// The tests of one process take no more memory than this, so that no orders can get a server killed.
std::uint64_t memory_allowance();

// Holds a part of that allowance. Throws a Failure if too little is left.
class MemoryShare {
 public:
  explicit MemoryShare(std::uint64_t bytes);
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare();

 private:
  std::uint64_t bytes_;
};

}  // namespace dapple::tools::acceptance
