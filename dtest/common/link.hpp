#pragma once

#include <cstdint>

#include "dtest/common/endpoint.hpp"

namespace dapple::tools {

// One connection with queues of its own. It numbers its operations, checks that they complete in order, and makes a
// request wait when the shape's depth is in flight.
class Link {
 public:
  enum class Signal { sometimes, now };

  // Asks for the completion of one request in `signal_every`.
  Link(const Adapter& adapter, Watchdog& watchdog, Waiting waiting, const EndpointShape& shape, DAT_COUNT signal_every);

  Endpoint& endpoint() { return endpoint_; }
  Queues& queues() { return queues_; }

  void post_receive(const Segment& segment) { endpoint_.post_receive(segment, receives_posted_++); }
  DAT_EVENT await_receive(const char* what);
  void await_message(std::size_t length) { expect_length(await_receive("a receive"), length, "a message"); }
  // Waits for an RDMA write that carries this value.
  void await_immediate(std::uint32_t immediate, const char* what);

  void send(const Segment& segment, Signal signal = Signal::sometimes);
  // `remote` may be longer than `local`.
  void write(const Segment& local, DAT_RMR_TRIPLET remote);
  void write_with_immediate(const Segment& local, DAT_RMR_TRIPLET remote, std::uint32_t immediate);
  void read(const Segment& local, DAT_RMR_TRIPLET remote, Signal signal);
  void fetch_and_add(const Segment& old_value, DAT_RMR_TRIPLET word, std::uint64_t addend);
  void compare_and_swap(const Segment& old_value, DAT_RMR_TRIPLET word, std::uint64_t expected, std::uint64_t desired);

  // Waits for the next completion that was asked for.
  void reap();
  // Waits for every completion that was asked for.
  void drain();

 private:
  // Makes room for a request and numbers it `requests_posted_`.
  DAT_COMPLETION_FLAGS admit(const char* what, Signal signal);
  // `post` takes the arguments of dat_ep_post_rdma_write.
  template <class Post>
  void access(const char* what, const char* call, const Segment& segment, DAT_RMR_TRIPLET remote, Signal signal,
              Post post);

  Queues queues_;
  Endpoint endpoint_;
  std::uint64_t depth_;
  std::uint64_t signal_every_;
  std::uint64_t receives_posted_ = 0;
  std::uint64_t receives_done_ = 0;
  std::uint64_t requests_posted_ = 0;
  std::uint64_t requests_signalled_ = 0;
  std::uint64_t requests_done_ = 0;
  const char* last_request_ = "";
};

}  // namespace dapple::tools
