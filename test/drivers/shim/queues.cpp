// Queue pairs and completion queues.
#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>
#include <span>

#include "test/drivers/shim/shim.hpp"

namespace dapple::test::shim {
namespace {

struct PairState {
  std::uint32_t inline_bytes = 0;
  bool shares_receives = false;
  bool stopped = false;
  bool has_told_last_receive = false;
  bool destroyed = false;
};

// They outlive every thread of the process.
auto& pairs = *new std::map<std::uint32_t, PairState>;
// Completions that have been taken from the real queue, and not yet handed on.
auto& backlogs = *new std::map<ibv_cq*, std::deque<ibv_wc>>;
ibv_context_ops real_ops;
std::atomic<int> destructions_begun;

PairState state_of(const ibv_qp& pair) {
  const std::lock_guard guard(lock);
  return pairs[pair.qp_num];
}

bool is_late(const PairState& state) { return state.stopped && profile().late_posts == LatePosts::refused; }

int post_send(ibv_qp* pair, ibv_send_wr* work, ibv_send_wr** refused) {
  if (fault == Fault::stop_at_post) {
    ibv_qp_attr stopped{};
    stopped.qp_state = IBV_QPS_ERR;
    ibv_modify_qp(pair, &stopped, IBV_QP_STATE);
  }
  const PairState state = state_of(*pair);
  *refused = work;
  if (is_late(state) || work->num_sge > profile().segments) return EINVAL;
  const std::span segments(work->sg_list, static_cast<size_t>(work->num_sge));
  ibv_send_wr altered = *work;
  if (profile().grants_no_inline) altered.send_flags &= ~unsigned{IBV_SEND_INLINE};
  if ((altered.send_flags & IBV_SEND_INLINE) != 0) {
    if (profile().inlines_one_segment && segments.size() != 1) object("an inline post has other than one segment");
    std::uint32_t length = 0;
    for (const ibv_sge& segment : segments) length += segment.length;
    if (length > state.inline_bytes) return EINVAL;
  }
  // The peer's answer is refused, as it is for a wrong local key.
  ibv_sge unwritable{};
  if (work->opcode == IBV_WR_RDMA_READ && !segments.empty() && !allows_remote_writes(segments[0].lkey)) {
    unwritable = {segments[0].addr, segments[0].length, 0};
    altered.sg_list = &unwritable;
  }
  // Software iWARP has habits of its own, which the profile's driver lacks.
  if (profile().fabric == Fabric::iwarp) {
    if (work->opcode == IBV_WR_RDMA_READ && segments.empty()) altered.opcode = IBV_WR_RDMA_WRITE;
    const bool is_read = altered.opcode == IBV_WR_RDMA_READ;
    altered.send_flags = is_read ? altered.send_flags & ~unsigned{IBV_SEND_FENCE} : altered.send_flags | IBV_SEND_FENCE;
  }
  ibv_send_wr* ignored = nullptr;
  return real_ops.post_send(pair, &altered, &ignored);
}

int post_recv(ibv_qp* pair, ibv_recv_wr* work, ibv_recv_wr** refused) {
  *refused = work;
  if (is_late(state_of(*pair)) || work->num_sge > profile().segments) return EINVAL;
  // Software iWARP needs a segment, and the profile's driver does not.
  ibv_sge empty{};
  ibv_recv_wr altered = *work;
  if (altered.num_sge == 0 && profile().fabric == Fabric::iwarp) altered = {work->wr_id, nullptr, &empty, 1};
  ibv_recv_wr* ignored = nullptr;
  return real_ops.post_recv(pair, &altered, &ignored);
}

bool is_held(const ibv_wc& completion) {
  const PairState& state = pairs[completion.qp_num];
  return profile().cleans_at_destroy && state.shares_receives && state.stopped && !state.has_told_last_receive;
}

void fill_backlog(ibv_cq* queue, size_t wanted) {
  std::deque<ibv_wc>& backlog = backlogs[queue];
  for (ibv_wc completion; wanted > 0 && real_ops.poll_cq(queue, 1, &completion) == 1;) {
    backlog.push_back(completion);
    if (!is_held(completion)) --wanted;
  }
}

int poll_cq(ibv_cq* queue, int room, ibv_wc* completions) {
  const std::lock_guard guard(lock);
  std::deque<ibv_wc>& backlog = backlogs[queue];
  if (backlog.size() < static_cast<size_t>(room) || is_held(backlog.front()))
    fill_backlog(queue, static_cast<size_t>(room));
  int count = 0;
  for (auto next = backlog.begin(); next != backlog.end() && count < room;) {
    if (is_held(*next)) {
      ++next;
      continue;
    }
    PairState& state = pairs[next->qp_num];
    if (state.destroyed && profile().dangles_after_destroy) object("a destroyed queue pair's completion was polled");
    if (next->status != IBV_WC_SUCCESS && !state.shares_receives) state.stopped = true;
    completions[count++] = *next;
    next = backlog.erase(next);
  }
  return count > 0 && fault == Fault::failing_poll ? -2 : count;
}

}  // namespace

void wrap_queues(ibv_context& context) {
  const std::lock_guard guard(lock);
  if (real_ops.post_send == nullptr) real_ops = context.ops;
  context.ops.post_send = post_send;
  context.ops.post_recv = post_recv;
  context.ops.poll_cq = poll_cq;
  if (profile().fabric != Fabric::iwarp) return;
  context.ops.req_notify_cq = [](ibv_cq* queue, int /*solicited_only*/) { return real_ops.req_notify_cq(queue, 0); };
}

void note_last_receive(std::uint32_t pair) {
  const std::lock_guard guard(lock);
  pairs[pair].has_told_last_receive = true;
}

extern "C" {

int dapple_shim_destructions() { return destructions_begun; }

ibv_qp* ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr* attributes) {
  ibv_device_attr limits{};
  if (profile().request_blocks > 1) ibv_query_device(domain->context, &limits);
  ibv_qp_cap& wanted = attributes->cap;
  if (profile().grants_no_inline) wanted.max_inline_data = 0;
  if (attributes->qp_type == IBV_QPT_UD && !profile().has_datagrams) {
    errno = EOPNOTSUPP;
    return nullptr;
  }
  if (wanted.max_inline_data > profile().inline_bytes ||
      std::max(wanted.max_send_sge, wanted.max_recv_sge) > static_cast<unsigned>(profile().segments) ||
      (limits.max_qp_wr > 0 && static_cast<int>(wanted.max_send_wr) > limits.max_qp_wr / profile().request_blocks)) {
    if (!profile().refuses_without_errno) errno = EINVAL;
    return nullptr;
  }
  ibv_qp* pair = REAL(ibv_create_qp)(domain, attributes);
  if (pair == nullptr) return nullptr;
  wanted.max_inline_data = profile().grants_no_inline ? 0 : std::min(wanted.max_inline_data, profile().inline_bytes);
  const std::lock_guard guard(lock);
  pairs[pair->qp_num] = {.inline_bytes = wanted.max_inline_data, .shares_receives = attributes->srq != nullptr};
  return pair;
}

int ibv_modify_qp(ibv_qp* pair, ibv_qp_attr* wanted, int mask) {
  ibv_qp_attr attributes = *wanted;
  if (const int error = translate_path(*pair->context, attributes, mask)) return error;
  // Soft-RoCE takes 7 for no limit, and the profile's driver does not.
  attributes.retry_cnt = std::min<std::uint8_t>(attributes.retry_cnt, 6);
  if ((mask & IBV_QP_STATE) != 0 && attributes.qp_state == IBV_QPS_ERR) {
    note_stop(pair->qp_num);
    const std::lock_guard guard(lock);
    pairs[pair->qp_num].stopped = true;
  }
  return REAL(ibv_modify_qp)(pair, &attributes, mask);
}

int ibv_destroy_qp(ibv_qp* pair) {
  const std::uint32_t number = pair->qp_num;
  const auto queues = {pair->send_cq, pair->recv_cq};
  note_stop(number);
  {
    const std::lock_guard guard(lock);
    pairs[number].destroyed = true;
  }
  ++destructions_begun;
  fault.wait(Fault::slow_destruction);
  const int error = REAL(ibv_destroy_qp)(pair);
  if (!profile().cleans_at_destroy) return error;
  const std::lock_guard guard(lock);
  for (ibv_cq* queue : queues) {
    fill_backlog(queue, SIZE_MAX);
    std::erase_if(backlogs[queue], [&](const ibv_wc& completion) { return completion.qp_num == number; });
  }
  return error;
}

int ibv_resize_cq(ibv_cq* queue, int entries) {
  return profile().resizes ? REAL(ibv_resize_cq)(queue, entries) : EOPNOTSUPP;
}

int ibv_destroy_cq(ibv_cq* queue) {
  {
    const std::lock_guard guard(lock);
    backlogs.erase(queue);
  }
  return REAL(ibv_destroy_cq)(queue);
}
}

}  // namespace dapple::test::shim
