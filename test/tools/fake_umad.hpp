// Stands in for libibumad at link time, to give the agent what no healthy fabric would.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

struct ib_user_mad;

namespace dapple::test {

using Datagram = std::vector<std::uint8_t>;

// At most one exists, and libibumad's functions act on it.
class FakeUmad {
 public:
  FakeUmad();
  ~FakeUmad();

  // Any thread may call these.
  void deliver(const Datagram& datagram, int status = 0);
  void remove_device();

  // Set these while no call is running. An error is an errno value.
  int open_error = 0;
  int register_error = 0;
  int send_error = 0;
  bool needs_routing_header = false;
  std::function<void(const Datagram&)> on_send;

  int open_ports = 0;
  int registrations = 0;
  struct Sent {
    Datagram datagram;
    std::uint16_t lid;
    std::uint16_t pkey_index;
    int timeout_ms;
    int retries;
    std::vector<std::uint8_t> gid;  // Empty with no routing header.
  };
  std::vector<Sent> sent;

  int poll(int timeout_ms);
  int receive(ib_user_mad& packet, int& length);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<Datagram, int>> inbound_;
  bool removed_ = false;
};

}  // namespace dapple::test
