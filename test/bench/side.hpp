// One side of a measure: an adapter whose endpoints share one EVD, one buffer to send from and one to receive into.
// The data path is inline and calls DAT directly, so that it adds as little as it can to what is measured.
#pragma once

#include <deque>

#include "test/bench/settings.hpp"
#include "test/support/buffer.hpp"
#include "test/support/endpoint.hpp"

namespace dapple::bench {

// What the other side needs for RDMA.
struct Regions {
  DAT_RMR_TRIPLET source;
  DAT_RMR_TRIPLET sink;
};

class Side {
 public:
  static constexpr uint64_t kPattern = 1;

  explicit Side(const Settings& settings);

  const test::Endpoint& add_endpoint();
  Regions regions() const { return {source.remote(), sink.remote()}; }

  // Fails unless the sink holds what the other side's source was filled with.
  void require_delivery() const;

  // Sends carry this many bytes from now on.
  void set_length(uint32_t length) { outgoing_.segment_length = length; }

  void receive(DAT_EP_HANDLE ep) { check(dat_ep_post_recv(ep, 1, &incoming_, kReceive, kFlags)); }
  void send(DAT_EP_HANDLE ep) { posted(dat_ep_post_send(ep, 1, &outgoing_, kRequest, kFlags)); }
  void send_silently(DAT_EP_HANDLE ep) {
    check(dat_ep_post_send(ep, 1, &outgoing_, kRequest, DAT_COMPLETION_SUPPRESS_FLAG));
  }
  void write(DAT_EP_HANDLE ep) { posted(dat_ep_post_rdma_write(ep, 1, &outgoing_, kRequest, &peer.sink, kFlags)); }
  void read(DAT_EP_HANDLE ep) { posted(dat_ep_post_rdma_read(ep, 1, &incoming_, kRequest, &peer.source, kFlags)); }

  // One dat_evd_dequeue. Returns whether it gave a completion.
  bool poll() {
    DAT_EVENT event;
    const DAT_RETURN result = dat_evd_dequeue(completions, &event);
    if (DAT_GET_TYPE(result) == DAT_QUEUE_EMPTY) return false;
    check(result);
    const DAT_DTO_COMPLETION_EVENT_DATA& completion = event.event_data.dto_completion_event_data;
    if (completion.status != DAT_DTO_SUCCESS) test::fail(test::describe(event));
    if (completion.user_cookie.as_64 == kReceive.as_64) {
      ++messages_;
    } else {
      --requests_;
    }
    return true;
  }

  void take_message() {
    while (messages_ == 0) poll();
    --messages_;
  }

  void finish_requests(uint32_t all_but = 0) {
    while (requests_ > all_but) poll();
  }

  test::Adapter ia;
  test::Evd completions;
  test::Evd connections;
  test::Buffer source;
  test::Buffer sink;
  Regions peer{};
  std::deque<test::Endpoint> endpoints;

 private:
  static constexpr DAT_DTO_COOKIE kReceive{.as_64 = 1};
  static constexpr DAT_DTO_COOKIE kRequest{.as_64 = 2};
  static constexpr DAT_COMPLETION_FLAGS kFlags = DAT_COMPLETION_DEFAULT_FLAG;

  static void check(DAT_RETURN result) {
    if (result != DAT_SUCCESS) test::require_success(result, "a call on the data path");
  }
  void posted(DAT_RETURN result) {
    check(result);
    ++requests_;
  }

  test::EndpointOptions options_;
  DAT_LMR_TRIPLET outgoing_;
  DAT_LMR_TRIPLET incoming_;
  uint32_t requests_ = 0;  // posted and not yet dequeued
  uint32_t messages_ = 0;  // dequeued and not yet taken
};

}  // namespace dapple::bench
