// Stands between a queue pair and a driver that does not take posts as the core makes them. Other drivers pay nothing.
//
// The core promises that a short send or write is copied as it is posted, whatever its segments and keys. It also posts
// work with no segment, and must be told if a post was refused because the pair had stopped.
#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>

#include "dapl/transport/data_path.hpp"

namespace dapple::transport {

class PostFixes {
 public:
  PostFixes() = default;
  PostFixes(const PostFixes&) = delete;
  // After the queue pair's, since the device reads the slots until then.
  ~PostFixes();

  // For a new pair, whose inline_bytes are what the device has granted.
  static bool are_needed(const QueuePair& pair);
  // Steps in front of the posts of such a pair of `depth` requests, and raises its inline_bytes to what is promised.
  Status start(Domain& domain, QueuePair& pair, int depth);

  static void give_a_segment(ibv_recv_wr& work) {
    static constinit ibv_sge empty{};
    if (work.num_sge != 0) return;
    work.sg_list = &empty;
    work.num_sge = 1;
  }

 private:
  static int post_receive(ibv_qp* verbs, ibv_recv_wr* work, ibv_recv_wr** refused);
  static int post_request(ibv_qp* verbs, ibv_send_wr* work, ibv_send_wr** refused);

  int post_inline(ibv_qp* verbs, ibv_send_wr* work, ibv_send_wr** refused);

  std::uint32_t granted_ = 0;
  // One for each request that can be outstanding, so a slot is free by the time that its turn comes again.
  std::byte* slots_ = nullptr;
  std::size_t slot_count_ = 0;
  std::size_t next_slot_ = 0;
  Region* region_ = nullptr;
  std::uint32_t key_ = 0;
};

}  // namespace dapple::transport
