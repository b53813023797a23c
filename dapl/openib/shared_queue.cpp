#include <cerrno>

#include "dapl/openib/memory.hpp"
#include "dapl/openib/queues.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

Status modify(SharedQueue& queue, ibv_srq_attr attributes, int mask) {
  const int error = ibv_modify_srq(queue.verbs, &attributes, mask);
  return error == 0 ? kOk : queue.device.cannot("change a shared receive queue", error, DAT_RESOURCE_SRQ);
}

}  // namespace

Status create_shared_queue(Domain& domain, int depth, int segments, Callback<> low, SharedQueue*& queue) {
  os::Owned<SharedQueue> made = os::Make<SharedQueue>{}(SharedQueue{nullptr, domain.device, low, depth});
  if (made == nullptr) return kNoMemory;
  ibv_srq_init_attr attributes{made.get(),
                               {static_cast<std::uint32_t>(depth), static_cast<std::uint32_t>(segments), 0}};
  made->verbs = ibv_create_srq(domain.verbs, &attributes);
  if (made->verbs == nullptr) return domain.device.cannot("make a shared receive queue", errno, DAT_RESOURCE_SRQ);
  queue = made.release();
  return kOk;
}

Status grow(SharedQueue& queue, int depth) {
  // A chain of completion queues has kept room only for the present depth.
  if (!queue.device.resizes.value_or(true)) return kNotSupported;
  DAPPLE_TRY(modify(queue, {static_cast<std::uint32_t>(depth), 0, 0}, IBV_SRQ_MAX_WR));
  queue.depth = depth;
  return kOk;
}

Status set_limit(SharedQueue& queue, int limit) {
  return modify(queue, {0, 0, static_cast<std::uint32_t>(limit)}, IBV_SRQ_LIMIT);
}

Status post_receive(SharedQueue& queue, std::uint64_t id, Segments segments) {
  ibv_recv_wr receive{id, nullptr, verbs_of(segments), static_cast<int>(segments.size())};
  if (queue.device.traits.needs_a_segment) PostFixes::give_a_segment(receive);
  ibv_recv_wr* refused = nullptr;
  before_post(queue.device);
  const int error = ibv_post_srq_recv(queue.verbs, &receive, &refused);
  return error == 0 ? kOk : post_failure(error);
}

void destroy(SharedQueue* queue) {
  ibv_destroy_srq(queue->verbs);
  os::destroy(queue);
}

}  // namespace dapple::transport
