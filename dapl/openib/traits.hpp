// What each driver does that verbs has no way to ask about. No other file of the providers names a driver.
// doc/hardware.md says how each trait is known.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>

namespace dapple::transport {

enum class Windows : std::uint8_t {
  absent,     // Whatever the device's attributes say.
  unbounded,  // A window may open more than it was bound to.
  bounded,
};

// The defaults are for a driver that is not known, and are safe on any.
struct Traits {
  const char* driver = "unknown";
  // ibv_dereg_mr is one kernel command and a free of the record, and whatever else it does can be left out.
  bool deregisters_plainly = false;
  // Any failure to pin memory is reported as EFAULT.
  bool hides_pinning_errors = false;
  // On iWARP, the local buffer of an RDMA read needs the right of remote write.
  bool checks_read_buffers = true;
  Windows windows = Windows::unbounded;

  // Every model and version can resize a completion queue. The others are asked.
  bool always_resizes = false;
  // An inline post may have any number of segments.
  bool gathers_inline = false;
  // A receive of no bytes must still have one segment.
  bool needs_a_segment = false;
  // A read cannot be fenced, and one of no bytes may be answered with the length of an earlier message.
  bool takes_only_plain_reads = false;
  // A request can complete before an earlier read.
  bool overtakes_reads = false;
  // A queue that is armed for solicited completions is never notified.
  bool misses_solicitations = false;
  // The library takes one offset in a context's mappings for an error. A first queue of this length covers it.
  int first_queue_entries = 0;
  // A request takes this many of the units in which max_qp_wr counts, at the least.
  std::uint8_t request_blocks = 1;
  // A larger count is taken for no limit.
  std::uint8_t most_ack_retries = 7;

  // On iWARP, rdma_connect itself fails if nobody listens, and a reset that follows is the listener's refusal.
  bool connects_within_call = false;
  // A post to a stopped queue pair is not refused.
  bool takes_late_posts = false;
  // Stopping a queue pair flushes it within the call, and what is posted to one that has stopped may never complete.
  bool flushes_at_once = false;
  // IBV_EVENT_QP_LAST_WQE_REACHED is raised.
  bool tells_last_receive = true;
};

const Traits& traits_of(const ibv_context& context);

}  // namespace dapple::transport
