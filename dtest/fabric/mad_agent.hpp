// Sends management datagrams of one class from one port, and hands each reply to whoever waits for it.
#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "dtest/common/clock.hpp"
#include "dtest/common/text.hpp"

namespace dapple::tools {

// The port cannot be used for management datagrams, which says nothing about the fabric.
struct NoManagementAccess : Failure {
  using Failure::Failure;
};

// Thread-safe. It must outlive the calls on it.
class MadAgent {
 public:
  using Transaction = std::uint32_t;

  struct Destination {
    std::uint16_t lid;
    std::uint8_t service_level;
    std::uint16_t pkey_index;
    std::optional<std::array<std::uint8_t, 16>> gid = std::nullopt;  // For a global routing header.
  };

  struct Patience {
    Seconds each_try;
    int retries;
  };

  struct Reply {
    // 0, ETIMEDOUT, ECANCELED, ENODEV if the device was removed, or why the send failed.
    int error = 0;
    // At least a header, unless there is an error.
    std::vector<std::uint8_t> datagram;
  };

  // Throws NoManagementAccess, and then holds nothing.
  MadAgent(const std::string& device, int port, std::uint8_t management_class, std::uint8_t class_version);
  MadAgent(const MadAgent&) = delete;
  MadAgent& operator=(const MadAgent&) = delete;
  ~MadAgent();

  // Fills in the transaction id. Throws only if the size is not that of a datagram: any other end comes from receive().
  Transaction send(const Destination& destination, std::span<const std::uint8_t> datagram, const Patience& patience);
  // Waits for the end of the transaction. Call it once for each.
  Reply receive(Transaction transaction);
  // Makes receive() return now, unless the transaction has ended already.
  void cancel(Transaction transaction);

 private:
  struct Port {
    Port(const std::string& device, int number);
    ~Port();
    int id;
  };

  struct Registration {
    Registration(const Port& owner, std::uint8_t management_class, std::uint8_t class_version);
    ~Registration();
    int port;
    int id;
  };

  struct Pending {
    Seconds deadline;
    std::optional<Reply> reply;
  };

  void read_replies();
  bool read_one(std::vector<std::uint8_t>& packet);
  void finish(Transaction transaction, Reply reply);

  Port port_;
  Registration registration_;

  std::mutex mutex_;  // Guards the members below it.
  std::condition_variable finished_;
  std::map<Transaction, Pending> pending_;
  Transaction last_transaction_ = 0;
  bool removed_ = false;
  bool stopping_ = false;

  std::thread reader_;
};

}  // namespace dapple::tools
