// What libdat.so.1 calls.
#include "dat/providers/exported.hpp"

#include "dat/api/adapters.hpp"
#include "dat/providers/bridge.hpp"
#include "dat/providers/ia_handles.hpp"
#include "dat/providers/registrations.hpp"

namespace dapple::registry {
namespace {

constexpr DAT_PROVIDER public_calls() {
  DAT_PROVIDER calls{};
  calls.ia_query_func = dat_ia_query;
  calls.ia_close_func = dat_ia_close;
  calls.set_consumer_context_func = dat_set_consumer_context;
  calls.get_consumer_context_func = dat_get_consumer_context;
  calls.get_handle_type_func = dat_get_handle_type;
  calls.cno_create_func = dat_cno_create;
  calls.cno_modify_agent_func = dat_cno_modify_agent;
  calls.cno_query_func = dat_cno_query;
  calls.cno_free_func = dat_cno_free;
  calls.cno_wait_func = dat_cno_wait;
  calls.cr_query_func = dat_cr_query;
  calls.cr_accept_func = dat_cr_accept;
  calls.cr_reject_func = dat_cr_reject;
  calls.cr_handoff_func = dat_cr_handoff;
  calls.evd_create_func = dat_evd_create;
  calls.evd_query_func = dat_evd_query;
  calls.evd_modify_cno_func = dat_evd_modify_cno;
  calls.evd_enable_func = dat_evd_enable;
  calls.evd_disable_func = dat_evd_disable;
  calls.evd_wait_func = dat_evd_wait;
  calls.evd_resize_func = dat_evd_resize;
  calls.evd_post_se_func = dat_evd_post_se;
  calls.evd_dequeue_func = dat_evd_dequeue;
  calls.evd_free_func = dat_evd_free;
  calls.ep_create_func = dat_ep_create;
  calls.ep_query_func = dat_ep_query;
  calls.ep_modify_func = dat_ep_modify;
  calls.ep_connect_func = dat_ep_connect;
  calls.ep_dup_connect_func = dat_ep_dup_connect;
  calls.ep_disconnect_func = dat_ep_disconnect;
  calls.ep_post_send_func = dat_ep_post_send;
  calls.ep_post_recv_func = dat_ep_post_recv;
  calls.ep_post_rdma_read_func = dat_ep_post_rdma_read;
  calls.ep_post_rdma_write_func = dat_ep_post_rdma_write;
  calls.ep_get_status_func = dat_ep_get_status;
  calls.ep_free_func = dat_ep_free;
  calls.lmr_create_func = dat_lmr_create;
  calls.lmr_query_func = dat_lmr_query;
  calls.lmr_free_func = dat_lmr_free;
  calls.rmr_create_func = dat_rmr_create;
  calls.rmr_query_func = dat_rmr_query;
  calls.rmr_bind_func = dat_rmr_bind;
  calls.rmr_free_func = dat_rmr_free;
  calls.psp_create_func = dat_psp_create;
  calls.psp_query_func = dat_psp_query;
  calls.psp_free_func = dat_psp_free;
  calls.rsp_create_func = dat_rsp_create;
  calls.rsp_query_func = dat_rsp_query;
  calls.rsp_free_func = dat_rsp_free;
  calls.pz_create_func = dat_pz_create;
  calls.pz_query_func = dat_pz_query;
  calls.pz_free_func = dat_pz_free;
  calls.psp_create_any_func = dat_psp_create_any;
  calls.ep_reset_func = dat_ep_reset;
  calls.evd_set_unwaitable_func = dat_evd_set_unwaitable;
  calls.evd_clear_unwaitable_func = dat_evd_clear_unwaitable;
  calls.lmr_sync_rdma_read_func = dat_lmr_sync_rdma_read;
  calls.lmr_sync_rdma_write_func = dat_lmr_sync_rdma_write;
  calls.ep_create_with_srq_func = dat_ep_create_with_srq;
  calls.ep_recv_query_func = dat_ep_recv_query;
  calls.ep_set_watermark_func = dat_ep_set_watermark;
  calls.srq_create_func = dat_srq_create;
  calls.srq_free_func = dat_srq_free;
  calls.srq_post_recv_func = dat_srq_post_recv;
  calls.srq_query_func = dat_srq_query;
  calls.srq_resize_func = dat_srq_resize;
  calls.srq_set_lw_func = dat_srq_set_lw;
  return calls;
}

DAT_RETURN open_v1(char* name, DAT_COUNT async_evd_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* ia,
                   DAT_UINT32 minor, DAT_BOOLEAN thread_safe) {
  return open_adapter({name, 1, minor, thread_safe}, async_evd_length, async_evd, ia);
}

}  // namespace
}  // namespace dapple::registry

constinit const dapple::registry::Bridge dapple_bridge = {
    .calls = dapple::registry::public_calls(),
    .open_v1 = dapple::registry::open_v1,
    .list = dapple::registry::list_adapters,
    .add_provider = dat_registry_add_provider,
    .remove_provider = dat_registry_remove_provider,
    .get_ia_handle = dats_get_ia_handle,
    .ia_number = dapple::registry::ia_number,
    .name_status = dat_strerror,
    .keep_v1_bound = dapple::registry::keep_v1_bound,
};
