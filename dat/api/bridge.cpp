// What libdat.so.1 calls. It names no exported function, since a wrapper of that name may be what called libdat.so.1.
#include "dat/providers/bridge.hpp"
#include "dat/api/adapters.hpp"
#include "dat/api/answers.hpp"
#include "dat/providers/dispatch.hpp"
#include "dat/providers/ia_handles.hpp"
#include "dat/providers/registrations.hpp"

namespace dapple::registry {
namespace {

constexpr DAT_PROVIDER provider_calls() {
  DAT_PROVIDER calls{};
  calls.ia_query_func = call_ia<&DAT_PROVIDER::ia_query_func>;
  calls.ia_close_func = close_adapter;
  calls.set_consumer_context_func = call_any<&DAT_PROVIDER::set_consumer_context_func>;
  calls.get_consumer_context_func = call_any<&DAT_PROVIDER::get_consumer_context_func>;
  calls.get_handle_type_func = call_any<&DAT_PROVIDER::get_handle_type_func>;
  calls.cno_create_func = call_ia<&DAT_PROVIDER::cno_create_func>;
  calls.cno_modify_agent_func = call<&DAT_PROVIDER::cno_modify_agent_func, DAT_INVALID_HANDLE_CNO>;
  calls.cno_query_func = call<&DAT_PROVIDER::cno_query_func, DAT_INVALID_HANDLE_CNO>;
  calls.cno_free_func = call<&DAT_PROVIDER::cno_free_func, DAT_INVALID_HANDLE_CNO>;
  calls.cno_wait_func = call<&DAT_PROVIDER::cno_wait_func, DAT_INVALID_HANDLE_CNO>;
  calls.cr_query_func = call<&DAT_PROVIDER::cr_query_func, DAT_INVALID_HANDLE_CR>;
  calls.cr_accept_func = call<&DAT_PROVIDER::cr_accept_func, DAT_INVALID_HANDLE_CR>;
  calls.cr_reject_func = call<&DAT_PROVIDER::cr_reject_func, DAT_INVALID_HANDLE_CR>;
  calls.cr_handoff_func = call<&DAT_PROVIDER::cr_handoff_func, DAT_INVALID_HANDLE_CR>;
  calls.evd_create_func = call_ia<&DAT_PROVIDER::evd_create_func>;
  calls.evd_query_func = call<&DAT_PROVIDER::evd_query_func, kAnyEvd>;
  calls.evd_modify_cno_func = call<&DAT_PROVIDER::evd_modify_cno_func, kAnyEvd>;
  calls.evd_enable_func = call<&DAT_PROVIDER::evd_enable_func, kAnyEvd>;
  calls.evd_disable_func = call<&DAT_PROVIDER::evd_disable_func, kAnyEvd>;
  calls.evd_wait_func = call<&DAT_PROVIDER::evd_wait_func, kAnyEvd>;
  calls.evd_resize_func = call<&DAT_PROVIDER::evd_resize_func, kAnyEvd>;
  calls.evd_post_se_func = call<&DAT_PROVIDER::evd_post_se_func, kAnyEvd>;
  calls.evd_dequeue_func = call<&DAT_PROVIDER::evd_dequeue_func, kAnyEvd>;
  calls.evd_free_func = call<&DAT_PROVIDER::evd_free_func, kAnyEvd>;
  calls.ep_create_func = call_ia<&DAT_PROVIDER::ep_create_func>;
  calls.ep_query_func = call<&DAT_PROVIDER::ep_query_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_modify_func = call<&DAT_PROVIDER::ep_modify_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_connect_func = call<&DAT_PROVIDER::ep_connect_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_dup_connect_func = call<&DAT_PROVIDER::ep_dup_connect_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_disconnect_func = call<&DAT_PROVIDER::ep_disconnect_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_post_send_func = call<&DAT_PROVIDER::ep_post_send_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_post_recv_func = call<&DAT_PROVIDER::ep_post_recv_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_post_rdma_read_func = call<&DAT_PROVIDER::ep_post_rdma_read_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_post_rdma_write_func = call<&DAT_PROVIDER::ep_post_rdma_write_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_get_status_func = call<&DAT_PROVIDER::ep_get_status_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_free_func = call<&DAT_PROVIDER::ep_free_func, DAT_INVALID_HANDLE_EP>;
  calls.lmr_create_func = call_ia<&DAT_PROVIDER::lmr_create_func>;
  calls.lmr_query_func = call<&DAT_PROVIDER::lmr_query_func, DAT_INVALID_HANDLE_LMR>;
  calls.lmr_free_func = call<&DAT_PROVIDER::lmr_free_func, DAT_INVALID_HANDLE_LMR>;
  calls.rmr_create_func = call<&DAT_PROVIDER::rmr_create_func, DAT_INVALID_HANDLE_PZ>;
  calls.rmr_query_func = call<&DAT_PROVIDER::rmr_query_func, DAT_INVALID_HANDLE_RMR>;
  calls.rmr_bind_func = call<&DAT_PROVIDER::rmr_bind_func, DAT_INVALID_HANDLE_RMR>;
  calls.rmr_free_func = call<&DAT_PROVIDER::rmr_free_func, DAT_INVALID_HANDLE_RMR>;
  calls.psp_create_func = call_ia<&DAT_PROVIDER::psp_create_func>;
  calls.psp_query_func = call<&DAT_PROVIDER::psp_query_func, DAT_INVALID_HANDLE_PSP>;
  calls.psp_free_func = call<&DAT_PROVIDER::psp_free_func, DAT_INVALID_HANDLE_PSP>;
  calls.rsp_create_func = call_ia<&DAT_PROVIDER::rsp_create_func>;
  calls.rsp_query_func = call<&DAT_PROVIDER::rsp_query_func, DAT_INVALID_HANDLE_RSP>;
  calls.rsp_free_func = call<&DAT_PROVIDER::rsp_free_func, DAT_INVALID_HANDLE_RSP>;
  calls.pz_create_func = call_ia<&DAT_PROVIDER::pz_create_func>;
  calls.pz_query_func = call<&DAT_PROVIDER::pz_query_func, DAT_INVALID_HANDLE_PZ>;
  calls.pz_free_func = call<&DAT_PROVIDER::pz_free_func, DAT_INVALID_HANDLE_PZ>;
  calls.psp_create_any_func = call_ia<&DAT_PROVIDER::psp_create_any_func>;
  calls.ep_reset_func = call<&DAT_PROVIDER::ep_reset_func, DAT_INVALID_HANDLE_EP>;
  calls.evd_set_unwaitable_func = call<&DAT_PROVIDER::evd_set_unwaitable_func, kAnyEvd>;
  calls.evd_clear_unwaitable_func = call<&DAT_PROVIDER::evd_clear_unwaitable_func, kAnyEvd>;
  calls.lmr_sync_rdma_read_func = call_ia<&DAT_PROVIDER::lmr_sync_rdma_read_func>;
  calls.lmr_sync_rdma_write_func = call_ia<&DAT_PROVIDER::lmr_sync_rdma_write_func>;
  calls.ep_create_with_srq_func = call_ia<&DAT_PROVIDER::ep_create_with_srq_func>;
  calls.ep_recv_query_func = call<&DAT_PROVIDER::ep_recv_query_func, DAT_INVALID_HANDLE_EP>;
  calls.ep_set_watermark_func = call<&DAT_PROVIDER::ep_set_watermark_func, DAT_INVALID_HANDLE_EP>;
  calls.srq_create_func = call_ia<&DAT_PROVIDER::srq_create_func>;
  calls.srq_free_func = call<&DAT_PROVIDER::srq_free_func, DAT_INVALID_HANDLE_SRQ>;
  calls.srq_post_recv_func = call<&DAT_PROVIDER::srq_post_recv_func, DAT_INVALID_HANDLE_SRQ>;
  calls.srq_query_func = call<&DAT_PROVIDER::srq_query_func, DAT_INVALID_HANDLE_SRQ>;
  calls.srq_resize_func = call<&DAT_PROVIDER::srq_resize_func, DAT_INVALID_HANDLE_SRQ>;
  calls.srq_set_lw_func = call<&DAT_PROVIDER::srq_set_lw_func, DAT_INVALID_HANDLE_SRQ>;
  return calls;
}

DAT_RETURN open_v1(char* name, DAT_COUNT async_evd_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* ia,
                   DAT_UINT32 minor, DAT_BOOLEAN thread_safe) {
  return open_adapter({name, 1, minor, thread_safe}, async_evd_length, async_evd, ia);
}

}  // namespace
}  // namespace dapple::registry

constinit const dapple::registry::Bridge dapple_bridge = {
    .calls = dapple::registry::provider_calls(),
    .open_v1 = dapple::registry::open_v1,
    .list = dapple::registry::list_adapters,
    .add_provider = dapple::registry::add_provider,
    .remove_provider = dapple::registry::remove_provider,
    .get_ia_handle = dapple::registry::get_ia_handle,
    .ia_number = dapple::registry::ia_number,
    .name_status = dapple::registry::name_status,
    .keep_v1_bound = dapple::registry::keep_v1_bound,
};
