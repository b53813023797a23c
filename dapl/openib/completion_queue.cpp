#include <cerrno>
#include <cstddef>
#include <utility>

#include "dapl/openib/queues.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {

static_assert(sizeof(Completion) == sizeof(ibv_wc) && offsetof(Completion, id) == offsetof(ibv_wc, wr_id) &&
              offsetof(Completion, status) == offsetof(ibv_wc, status) &&
              offsetof(Completion, opcode) == offsetof(ibv_wc, opcode) &&
              offsetof(Completion, length) == offsetof(ibv_wc, byte_len) &&
              offsetof(Completion, immediate) == offsetof(ibv_wc, imm_data) &&
              offsetof(Completion, queue_pair) == offsetof(ibv_wc, qp_num) &&
              offsetof(Completion, flags) == offsetof(ibv_wc, wc_flags));
static_assert(Completion::kWithImmediate == IBV_WC_WITH_IMM && Completion::kWithInvalidate == IBV_WC_WITH_INV &&
              Completion::kReceivedWrite == IBV_WC_RECV_RDMA_WITH_IMM);

CompletionQueue::~CompletionQueue() {
  report_loss.cancel();
  chain.reset();
  if (verbs != nullptr) ibv_destroy_cq(verbs);
  // A queue that a vanished device would not destroy keeps the channel busy, and its descriptor must go all the same.
  if (channel != nullptr && ibv_destroy_comp_channel(channel) != 0) os::Descriptor(channel->fd).reset();
}

Status create_completion_queue(Device& device, int entries, Callback<> overrun, CompletionQueue*& queue) {
  os::Owned<CompletionQueue> made = os::Make<CompletionQueue>{}(device, overrun);
  if (made == nullptr) return kNoMemory;
  made->channel = ibv_create_comp_channel(device.context);
  if (made->channel == nullptr || !os::set_nonblocking(made->channel->fd)) {
    return device.cannot("make a completion channel", errno);
  }
  made->verbs = ibv_create_cq(device.context, entries, made.get(), made->channel, 0);
  if (made->verbs == nullptr) return device.cannot("make a completion queue", errno, DAT_RESOURCE_TEVD);
  made->poll = device.context->ops.poll_cq;
  // It can depend on the model and the firmware, and only a try tells.
  if (!device.resizes) device.resizes = !is_unsupported(ibv_resize_cq(made->verbs, made->verbs->cqe));
  if (!*device.resizes) {
    made->chain = os::Make<CompletionChain>{}(*made);
    if (made->chain == nullptr) return kNoMemory;
    made->poll = CompletionChain::poll;
  }
  queue = made.release();
  return kOk;
}

Status grow(CompletionQueue& queue, int entries) {
  // Devices round up.
  if (entries <= queue.verbs->cqe || queue.chain != nullptr) return kOk;
  const int error = ibv_resize_cq(queue.verbs, entries);
  return error == 0 ? kOk : queue.device.cannot("resize a completion queue", error, DAT_RESOURCE_TEVD);
}

int poll(CompletionQueue& queue, Completion* completions, int room) {
  const int count = queue.poll(queue.verbs, room, reinterpret_cast<ibv_wc*>(completions));
  after_poll(queue.device);
  return count;
}

// The driver has dropped the completions that it had taken, which to the consumer is the same as an overrun.
[[gnu::cold, gnu::noinline]] void on_failed_poll(CompletionQueue& queue, int result) {
  if (std::exchange(queue.has_failed, true)) return;
  os::log_error("%s: the driver failed to read a completion queue (%d)", queue.device.name, result);
  queue.report_loss.schedule();
}

// This fails only when the device has gone, and the adapter hears of that by itself.
void arm(CompletionQueue& queue, bool solicited_only) {
  solicited_only = solicited_only && !queue.device.traits.misses_solicitations;
  if (queue.chain != nullptr) return queue.chain->arm(solicited_only);
  ibv_req_notify_cq(queue.verbs, solicited_only ? 1 : 0);
}

bool acknowledge(CompletionQueue& queue) {
  ibv_cq* notified = nullptr;
  void* context = nullptr;
  // Each link of a chain has an event of its own.
  while ((notified == nullptr || queue.chain != nullptr) && ibv_get_cq_event(queue.channel, &notified, &context) == 0) {
    ibv_ack_cq_events(notified, 1);
  }
  return notified != nullptr;
}

int descriptor(const CompletionQueue& queue) { return queue.channel->fd; }

void destroy(CompletionQueue* queue) { os::destroy(queue); }

// The peer is a device, which needs no core.
void idle(std::uint64_t /*polls*/) {}
bool linger(std::uint32_t /*polls*/) { return false; }

Failure explain(std::uint32_t completion_status) {
  switch (completion_status) {
    case IBV_WC_WR_FLUSH_ERR:
      return {DAT_DTO_ERR_FLUSHED, "it was flushed"};
    case IBV_WC_LOC_LEN_ERR:
      return {DAT_DTO_ERR_LOCAL_LENGTH, "the message did not fit its buffer"};
    case IBV_WC_LOC_PROT_ERR:
    case IBV_WC_LOC_ACCESS_ERR:
      return {DAT_DTO_ERR_LOCAL_PROTECTION, "local access was denied: a wrong key, range or right"};
    case IBV_WC_LOC_QP_OP_ERR:
      return {DAT_DTO_ERR_LOCAL_EP, "the device could not carry it out"};
    case IBV_WC_MW_BIND_ERR:
      return {DAT_RMR_OPERATION_FAILED, "the device refused the binding"};
    case IBV_WC_BAD_RESP_ERR:
      return {DAT_DTO_ERR_BAD_RESPONSE, "the peer's response made no sense"};
    case IBV_WC_REM_ACCESS_ERR:
      return {DAT_DTO_ERR_REMOTE_ACCESS, "remote access was denied: a wrong key, range or right"};
    case IBV_WC_REM_INV_REQ_ERR:
      return {DAT_DTO_ERR_REMOTE_RESPONDER, "the peer found it invalid, or too long for its receive"};
    case IBV_WC_REM_OP_ERR:
      return {DAT_DTO_ERR_REMOTE_RESPONDER, "the peer could not carry it out"};
    case IBV_WC_RNR_RETRY_EXC_ERR:
      return {DAT_DTO_ERR_RECEIVER_NOT_READY, "the peer posted no receive in time"};
    case IBV_WC_RETRY_EXC_ERR:
      return {DAT_DTO_ERR_TRANSPORT, "the peer did not answer"};
    default:
      return {DAT_DTO_ERR_TRANSPORT, ibv_wc_status_str(static_cast<ibv_wc_status>(completion_status))};
  }
}

}  // namespace dapple::transport
