#include "dapl/openib/post_fixes.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <span>

#include "dapl/openib/queues.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

constexpr std::uint32_t kMostGathered = 256;

std::uint32_t promised_inline(const Device& device) { return std::min(device.settings.inline_bytes, kInlineBytes); }

bool fixes_receives(const Traits& traits) { return traits.needs_a_segment || !traits.takes_late_posts; }

// The core has checked all else that could make a post invalid, apart from a datagram's address.
int name_refusal(const ibv_qp& verbs, int error) {
  const bool is_late = std::abs(error) == EINVAL && verbs.qp_type == IBV_QPT_RC &&
                       !static_cast<const QueuePair*>(verbs.qp_context)->device.traits.takes_late_posts;
  return is_late ? ENOTCONN : error;
}

// Reads keep their order among themselves without a fence, and a write of no bytes moves as little as such a read.
void simplify_read(ibv_send_wr& read) {
  read.send_flags &= ~unsigned{IBV_SEND_FENCE};
  if (read.num_sge == 0) read.opcode = IBV_WR_RDMA_WRITE;
}

}  // namespace

PostFixes::~PostFixes() {
  if (region_ != nullptr) (void)deregister(region_);
  os::release(slots_);
}

bool PostFixes::are_needed(const QueuePair& pair) {
  const Traits& traits = pair.device.traits;
  return fixes_receives(traits) || !traits.gathers_inline || traits.takes_only_plain_reads ||
         pair.inline_bytes < promised_inline(pair.device);
}

Status PostFixes::start(Domain& domain, QueuePair& pair, int depth) {
  const std::uint32_t granted = pair.inline_bytes;
  const std::uint32_t promised = promised_inline(pair.device);
  if (fixes_receives(pair.device.traits)) pair.post_receive = post_receive;
  granted_ = std::min(granted, kMostGathered);
  pair.inline_bytes = std::max(granted_, promised);
  pair.post_request = post_request;
  if (granted >= promised) return kOk;

  // Fork protection would keep from a child whatever shared a page with them.
  const auto page = static_cast<std::size_t>(getpagesize());
  slot_count_ = static_cast<std::size_t>(depth);
  const std::size_t size = (slot_count_ * kInlineBytes + page - 1) / page * page;
  slots_ = static_cast<std::byte*>(os::allocate(size, page));
  if (slots_ == nullptr) return kNoMemory;
  Keys keys{};
  DAPPLE_TRY(register_region(domain, slots_, size, DAT_MEM_PRIV_LOCAL_READ_FLAG, region_, keys));
  key_ = keys.local;
  return kOk;
}

int PostFixes::post_receive(ibv_qp* verbs, ibv_recv_wr* work, ibv_recv_wr** refused) {
  if (static_cast<QueuePair*>(verbs->qp_context)->device.traits.needs_a_segment) give_a_segment(*work);
  return name_refusal(*verbs, ibv_post_recv(verbs, work, refused));
}

int PostFixes::post_request(ibv_qp* verbs, ibv_send_wr* work, ibv_send_wr** refused) {
  QueuePair& pair = *static_cast<QueuePair*>(verbs->qp_context);
  PostFixes& self = pair.fixes->posts;
  if (work->opcode == IBV_WR_RDMA_READ && pair.device.traits.takes_only_plain_reads) simplify_read(*work);
  const bool is_inline = (work->send_flags & IBV_SEND_INLINE) != 0;
  return name_refusal(*verbs, is_inline ? self.post_inline(verbs, work, refused) : ibv_post_send(verbs, work, refused));
}

int PostFixes::post_inline(ibv_qp* verbs, ibv_send_wr* work, ibv_send_wr** refused) {
  const std::span segments(work->sg_list, static_cast<std::size_t>(work->num_sge));
  std::uint32_t length = 0;
  for (const ibv_sge& segment : segments) length += segment.length;
  const bool fits = length <= granted_;
  if (!fits || segments.empty()) work->send_flags &= ~unsigned{IBV_SEND_INLINE};
  if (fits && segments.size() <= 1) return ibv_post_send(verbs, work, refused);

  std::byte gathered[kMostGathered];
  std::byte* end = fits ? gathered : slots_ + next_slot_ * kInlineBytes;
  ibv_sge whole{reinterpret_cast<std::uintptr_t>(end), length, key_};
  for (const ibv_sge& segment : segments) {
    end = std::copy_n(reinterpret_cast<const std::byte*>(segment.addr), segment.length, end);
  }
  ibv_send_wr copy = *work;
  copy.sg_list = &whole;
  copy.num_sge = 1;
  ibv_send_wr* ignored = nullptr;
  const int error = ibv_post_send(verbs, &copy, &ignored);
  if (error == 0 && !fits && ++next_slot_ == slot_count_) next_slot_ = 0;
  return error;
}

}  // namespace dapple::transport
