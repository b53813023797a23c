#include "dtest/common/link.hpp"

#include <dat2/dat_ib_extensions.h>

namespace dapple::tools {

Link::Link(const Adapter& adapter, Watchdog& watchdog, Waiting waiting, const EndpointShape& shape,
           DAT_COUNT signal_every)
    : queues_(adapter, watchdog, waiting, shape.depth),
      endpoint_(adapter, queues_, shape),
      depth_(static_cast<std::uint64_t>(shape.depth)),
      signal_every_(static_cast<std::uint64_t>(signal_every)) {}

DAT_EVENT Link::await_receive(const char* what) {
  const DAT_EVENT event = queues_.receives.next_completion(what);
  if (completion(event).user_cookie.as_64 != receives_done_++) throw Failure("a receive completed out of order");
  return event;
}

void Link::await_immediate(std::uint32_t immediate, const char* what) {
  const DAT_EVENT event = await_receive(what);
  expect_event(event, DAT_IB_DTO_EVENT, what);
  const DAT_IB_EXTENSION_EVENT_DATA extension = extension_data(event);
  if (extension.type != DAT_IB_RDMA_WRITE_IMMED_DATA || extension.val.immed.data != immediate) {
    throw Failure(format("wrong immediate data with %s", what));
  }
}

DAT_COMPLETION_FLAGS Link::admit(const char* what, Signal signal) {
  while (requests_posted_ - requests_done_ >= depth_) reap();
  last_request_ = what;
  ++requests_posted_;
  if (signal == Signal::sometimes && requests_posted_ - requests_signalled_ < signal_every_) {
    return DAT_COMPLETION_SUPPRESS_FLAG;
  }
  requests_signalled_ = requests_posted_;
  return DAT_COMPLETION_DEFAULT_FLAG;
}

void Link::reap() {
  const std::uint64_t number = completion(queues_.requests.next_completion(last_request_)).user_cookie.as_64;
  if (number <= requests_done_ || number > requests_signalled_) throw Failure("a request completed out of order");
  requests_done_ = number;
}

void Link::drain() {
  while (requests_done_ < requests_signalled_) reap();
}

void Link::send(const Segment& segment, Signal signal) {
  const DAT_COMPLETION_FLAGS flags = admit("a send", signal);
  endpoint_.post_send(segment, requests_posted_, flags);
}

template <class Post>
void Link::access(const char* what, const char* call, const Segment& segment, DAT_RMR_TRIPLET remote, Signal signal,
                  Post post) {
  const DAT_COMPLETION_FLAGS flags = admit(what, signal);
  Triplets local(segment);
  remote.segment_length = static_cast<DAT_SEG_LENGTH>(segment.bytes.size());
  check(call, post(endpoint_.handle(), local.count, local.list, to_cookie(requests_posted_), &remote, flags));
}

void Link::write(const Segment& local, DAT_RMR_TRIPLET remote) {
  access("an RDMA write", "dat_ep_post_rdma_write", local, remote, Signal::sometimes, dat_ep_post_rdma_write);
}

void Link::read(const Segment& local, DAT_RMR_TRIPLET remote, Signal signal) {
  access("an RDMA read", "dat_ep_post_rdma_read", local, remote, signal, dat_ep_post_rdma_read);
}

void Link::write_with_immediate(const Segment& local, DAT_RMR_TRIPLET remote, std::uint32_t immediate) {
  access("an RDMA write", "dat_ib_post_rdma_write_immed", local, remote, Signal::now,
         [=](auto ep, int count, auto* source, auto cookie, auto* target, auto flags) {
           return dat_ib_post_rdma_write_immed(ep, count, source, cookie, target, immediate, flags);
         });
}

void Link::fetch_and_add(const Segment& old_value, DAT_RMR_TRIPLET word, std::uint64_t addend) {
  access("a fetch-and-add", "dat_ib_post_fetch_and_add", old_value, word, Signal::now,
         [=](auto ep, int, auto* sink, auto cookie, auto* target, auto flags) {
           return dat_ib_post_fetch_and_add(ep, addend, sink, cookie, target, flags);
         });
}

void Link::compare_and_swap(const Segment& old_value, DAT_RMR_TRIPLET word, std::uint64_t expected,
                            std::uint64_t desired) {
  access("a compare-and-swap", "dat_ib_post_cmp_and_swap", old_value, word, Signal::now,
         [=](auto ep, int, auto* sink, auto cookie, auto* target, auto flags) {
           return dat_ib_post_cmp_and_swap(ep, expected, desired, sink, cookie, target, flags);
         });
}

}  // namespace dapple::tools
