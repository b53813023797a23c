// Plain verbs: nothing is added to a message, and immediate data is not byte-swapped.
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "dapl/openib/memory.hpp"
#include "dapl/openib/queues.hpp"
#include "dat/os/base/log.hpp"

namespace dapple::transport {
namespace {

static_assert(Request::kFence == IBV_SEND_FENCE && Request::kSignalled == IBV_SEND_SIGNALED &&
              Request::kSolicited == IBV_SEND_SOLICITED);

constexpr ibv_wr_opcode verbs_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::send_invalidate:
      return IBV_WR_SEND_WITH_INV;
    case Opcode::write:
      return IBV_WR_RDMA_WRITE;
    case Opcode::write_immediate:
      return IBV_WR_RDMA_WRITE_WITH_IMM;
    case Opcode::read:
      return IBV_WR_RDMA_READ;
    case Opcode::fetch_add:
      return IBV_WR_ATOMIC_FETCH_AND_ADD;
    case Opcode::compare_swap:
      return IBV_WR_ATOMIC_CMP_AND_SWP;
    default:
      return IBV_WR_SEND;
  }
}

Status submit(QueuePair& pair, ibv_send_wr& request) {
  before_post(pair.device);
  const int error = pair.post_request(pair.verbs, &request, &pair.refused_request);
  return error == 0 ? kOk : post_failure(error);
}

}  // namespace

Status post_failure(int error) {
  // Some drivers return the code negated, or -1 and errno.
  const int code = error == -1 ? errno : std::abs(error);
  if (code == ENOMEM) return {DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_CREDITS};
  if (code == ENOTCONN) return kPairHasStopped;
  os::log_error("the RDMA device refused a post: %s", os::describe(code));
  return {DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE};
}

Status post_receive(QueuePair& pair, std::uint64_t id, Segments segments) {
  pair.receive.wr_id = id;
  pair.receive.sg_list = verbs_of(segments);
  pair.receive.num_sge = static_cast<int>(segments.size());
  before_post(pair.device);
  const int error = pair.post_receive(pair.verbs, &pair.receive, &pair.refused_receive);
  return error == 0 ? kOk : post_failure(error);
}

Status post_request(QueuePair& pair, const Request& request) {
  ibv_send_wr& work = pair.request;
  work.wr_id = request.id;
  work.sg_list = verbs_of(request.segments);
  work.num_sge = static_cast<int>(request.segments.size());
  work.opcode = verbs_of(request.opcode);
  // Inline data is copied now, and what a fence waits for may be that very data.
  bool may_inline = (request.flags & Request::kFence) == 0;
  switch (request.opcode) {
    case Opcode::send:
      break;
    case Opcode::send_invalidate:
      work.invalidate_rkey = request.remote_key;
      break;
    case Opcode::send_datagram:
      work.wr.ud = {reinterpret_cast<ibv_ah*>(request.route), request.remote_key, kDatagramKey};
      break;
    case Opcode::write_immediate:
      work.imm_data = request.immediate;
      [[fallthrough]];
    case Opcode::write:
    case Opcode::read:
      work.wr.rdma.remote_addr = request.remote_address;
      work.wr.rdma.rkey = request.remote_key;
      if (request.opcode == Opcode::read) may_inline = false;
      break;
    case Opcode::fetch_add:
    case Opcode::compare_swap:
      work.wr.atomic = {request.remote_address, request.operand, request.swap, request.remote_key};
      may_inline = false;
      break;
  }
  work.send_flags = request.flags | (may_inline ? unsigned{IBV_SEND_INLINE} : 0U);
  if (request.length > pair.inline_bytes) {
    // This keeps the branch, which is shorter than the arithmetic that would replace it. Programs tend to repeat a
    // size.
    std::atomic_signal_fence(std::memory_order_release);
    work.send_flags = request.flags;
  }
  return submit(pair, work);
}

Status post_bind(QueuePair& pair, std::uint64_t id, Window& window, const Binding& binding, DAT_RMR_CONTEXT& key) {
  if (binding.region == nullptr)
    return post_request(pair, {.opcode = Opcode::write, .flags = Request::kSignalled, .id = id});
  ibv_mw* verbs = verbs_of(window);
  const ibv_mw_bind_info info{binding.region->verbs, binding.address, binding.length,
                              remote_access(pair.device, binding.rights)};
  if (verbs->type == IBV_MW_TYPE_1) {
    ibv_mw_bind bind{id, IBV_SEND_SIGNALED, info};
    before_post(pair.device);
    if (const int error = ibv_bind_mw(pair.verbs, verbs, &bind)) return post_failure(error);
    key = verbs->rkey;
    return kOk;
  }
  ibv_send_wr work{};
  work.wr_id = id;
  work.opcode = IBV_WR_BIND_MW;
  work.send_flags = IBV_SEND_SIGNALED;
  work.bind_mw = {verbs, ibv_inc_rkey(verbs->rkey), info};
  DAPPLE_TRY(submit(pair, work));
  key = work.bind_mw.rkey;
  return kOk;
}

}  // namespace dapple::transport
