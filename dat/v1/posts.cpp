// Posting. One segment goes straight to the provider, and anything else out of line, through libdat2.
#include "dat/v1/exported.hpp"
#include "dat/v1/segments.hpp"
#include "dat/v1/status.hpp"

namespace dapple::v1 {
namespace {

template <auto slot, typename... Rest>
[[gnu::noinline]] DAT_RETURN post_carefully(DAT_HANDLE queue, DAT_COUNT count, const DAT_LMR_TRIPLET* segments,
                                            Rest... rest) {
  Segments list;
  const DAT_RETURN status = list.translate(count, segments);
  return status != DAT_SUCCESS ? status : to_v1((kDat2.*slot)(queue, count, list.data(), rest...));
}

template <auto slot, typename... Rest>
[[gnu::always_inline]] inline DAT_RETURN post(DAT_HANDLE queue, DAT_COUNT count, const DAT_LMR_TRIPLET* segments,
                                              Rest... rest) {
  static_assert(registry::DataPath::kHas<slot>);
  if (count != 1 || !may_jump(queue) || segments == nullptr || !fits(segments->segment_length)) [[unlikely]] {
    return post_carefully<slot>(queue, count, segments, rest...);
  }
  ::DAT_LMR_TRIPLET segment;
  to_v2(*segments, segment);
  return to_v1((registry::provider_of(queue)->*slot)(queue, count, &segment, rest...));
}

template <auto slot>
[[gnu::always_inline]] inline DAT_RETURN post_rdma(DAT_EP_HANDLE ep, DAT_COUNT count, const DAT_LMR_TRIPLET* segments,
                                                   DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote,
                                                   DAT_COMPLETION_FLAGS flags) {
  if (remote == nullptr) return post_carefully<slot>(ep, count, segments, cookie, nullptr, flags);
  if (!fits(remote->segment_length)) return refuse_segment(remote->segment_length);
  const ::DAT_RMR_TRIPLET target = to_v2(*remote);
  return post<slot>(ep, count, segments, cookie, &target, flags);
}

}  // namespace

DAPPLE_V1_CALL(dat_ep_post_recv, DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
               DAT_COMPLETION_FLAGS flags) {
  return post<&DAT_PROVIDER::ep_post_recv_func>(ep, count, segments, cookie, flags);
}

DAPPLE_V1_CALL(dat_ep_post_send, DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
               DAT_COMPLETION_FLAGS flags) {
  return post<&DAT_PROVIDER::ep_post_send_func>(ep, count, segments, cookie, flags);
}

DAPPLE_V1_CALL(dat_ep_post_rdma_write, DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments,
               DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags) {
  return post_rdma<&DAT_PROVIDER::ep_post_rdma_write_func>(ep, count, segments, cookie, remote, flags);
}

DAPPLE_V1_CALL(dat_ep_post_rdma_read, DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments,
               DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags) {
  return post_rdma<&DAT_PROVIDER::ep_post_rdma_read_func>(ep, count, segments, cookie, remote, flags);
}

DAPPLE_V1_CALL(dat_srq_post_recv, DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET* segments,
               DAT_DTO_COOKIE cookie) {
  return post<&DAT_PROVIDER::srq_post_recv_func>(srq, count, segments, cookie);
}

}  // namespace dapple::v1
