// The calls of which only the result needs translating.
#include "dat/v1/exported.hpp"
#include "dat/v1/status.hpp"

namespace dapple::v1 {

DAPPLE_V1_CALL(dat_set_consumer_context, DAT_HANDLE handle, DAT_CONTEXT context) {
  return to_v1(kDat2.set_consumer_context_func(handle, context));
}

DAPPLE_V1_CALL(dat_get_consumer_context, DAT_HANDLE handle, DAT_CONTEXT* context) {
  return to_v1(kDat2.get_consumer_context_func(handle, context));
}

DAPPLE_V1_CALL(dat_get_handle_type, DAT_HANDLE handle, DAT_HANDLE_TYPE* type) {
  return to_v1(kDat2.get_handle_type_func(handle, type));
}

DAPPLE_V1_CALL(dat_pz_create, DAT_IA_HANDLE ia, DAT_PZ_HANDLE* pz) { return to_v1(kDat2.pz_create_func(ia, pz)); }

DAPPLE_V1_CALL(dat_pz_query, DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM* param) {
  return to_v1(kDat2.pz_query_func(pz, mask, param));
}

DAPPLE_V1_CALL(dat_pz_free, DAT_PZ_HANDLE pz) { return to_v1(kDat2.pz_free_func(pz)); }

DAPPLE_V1_CALL(dat_rmr_create, DAT_PZ_HANDLE pz, DAT_RMR_HANDLE* rmr) { return to_v1(kDat2.rmr_create_func(pz, rmr)); }

DAPPLE_V1_CALL(dat_rmr_free, DAT_RMR_HANDLE rmr) { return to_v1(kDat2.rmr_free_func(rmr)); }

DAPPLE_V1_CALL(dat_evd_create, DAT_IA_HANDLE ia, DAT_COUNT length, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags,
               DAT_EVD_HANDLE* evd) {
  return to_v1(kDat2.evd_create_func(ia, length, cno, flags, evd));
}

DAPPLE_V1_CALL(dat_evd_resize, DAT_EVD_HANDLE evd, DAT_COUNT length) {
  return to_v1(kDat2.evd_resize_func(evd, length));
}

DAPPLE_V1_CALL(dat_evd_modify_cno, DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno) {
  return to_v1(kDat2.evd_modify_cno_func(evd, cno));
}

DAPPLE_V1_CALL(dat_evd_enable, DAT_EVD_HANDLE evd) { return to_v1(kDat2.evd_enable_func(evd)); }

DAPPLE_V1_CALL(dat_evd_disable, DAT_EVD_HANDLE evd) { return to_v1(kDat2.evd_disable_func(evd)); }

DAPPLE_V1_CALL(dat_evd_set_unwaitable, DAT_EVD_HANDLE evd) { return to_v1(kDat2.evd_set_unwaitable_func(evd)); }

DAPPLE_V1_CALL(dat_evd_clear_unwaitable, DAT_EVD_HANDLE evd) { return to_v1(kDat2.evd_clear_unwaitable_func(evd)); }

DAPPLE_V1_CALL(dat_evd_query, DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM* param) {
  return to_v1(kDat2.evd_query_func(evd, mask, param));
}

DAPPLE_V1_CALL(dat_evd_free, DAT_EVD_HANDLE evd) { return to_v1(kDat2.evd_free_func(evd)); }

DAPPLE_V1_CALL(dat_cno_create, DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE* cno) {
  return to_v1(kDat2.cno_create_func(ia, agent, cno));
}

DAPPLE_V1_CALL(dat_cno_modify_agent, DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent) {
  return to_v1(kDat2.cno_modify_agent_func(cno, agent));
}

DAPPLE_V1_CALL(dat_cno_wait, DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE* evd) {
  return to_v1(kDat2.cno_wait_func(cno, timeout, evd));
}

DAPPLE_V1_CALL(dat_cno_free, DAT_CNO_HANDLE cno) { return to_v1(kDat2.cno_free_func(cno)); }

DAPPLE_V1_CALL(dat_ep_recv_query, DAT_EP_HANDLE ep, DAT_COUNT* held, DAT_COUNT* span) {
  return to_v1(kDat2.ep_recv_query_func(ep, held, span));
}

DAPPLE_V1_CALL(dat_ep_set_watermark, DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard) {
  return to_v1(kDat2.ep_set_watermark_func(ep, soft, hard));
}

DAPPLE_V1_CALL(dat_ep_reset, DAT_EP_HANDLE ep) { return to_v1(kDat2.ep_reset_func(ep)); }

DAPPLE_V1_CALL(dat_ep_free, DAT_EP_HANDLE ep) { return to_v1(kDat2.ep_free_func(ep)); }

DAPPLE_V1_CALL(dat_ep_connect, DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier,
               DAT_TIMEOUT timeout, DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos,
               DAT_CONNECT_FLAGS flags) {
  return to_v1(kDat2.ep_connect_func(ep, address, qualifier, timeout, private_data_size, private_data, qos, flags));
}

DAPPLE_V1_CALL(dat_ep_dup_connect, DAT_EP_HANDLE ep, DAT_EP_HANDLE connected_ep, DAT_TIMEOUT timeout,
               DAT_COUNT private_data_size, DAT_PVOID private_data, DAT_QOS qos) {
  return to_v1(kDat2.ep_dup_connect_func(ep, connected_ep, timeout, private_data_size, private_data, qos));
}

DAPPLE_V1_CALL(dat_ep_disconnect, DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags) {
  return to_v1(kDat2.ep_disconnect_func(ep, flags));
}

DAPPLE_V1_CALL(dat_psp_create, DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
               DAT_PSP_HANDLE* psp) {
  return to_v1(kDat2.psp_create_func(ia, qualifier, evd, flags, psp));
}

DAPPLE_V1_CALL(dat_psp_create_any, DAT_IA_HANDLE ia, DAT_CONN_QUAL* qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
               DAT_PSP_HANDLE* psp) {
  return to_v1(kDat2.psp_create_any_func(ia, qualifier, evd, flags, psp));
}

DAPPLE_V1_CALL(dat_psp_query, DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM* param) {
  return to_v1(kDat2.psp_query_func(psp, mask, param));
}

DAPPLE_V1_CALL(dat_psp_free, DAT_PSP_HANDLE psp) { return to_v1(kDat2.psp_free_func(psp)); }

DAPPLE_V1_CALL(dat_rsp_create, DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd,
               DAT_RSP_HANDLE* rsp) {
  return to_v1(kDat2.rsp_create_func(ia, qualifier, ep, evd, rsp));
}

DAPPLE_V1_CALL(dat_rsp_query, DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM* param) {
  return to_v1(kDat2.rsp_query_func(rsp, mask, param));
}

DAPPLE_V1_CALL(dat_rsp_free, DAT_RSP_HANDLE rsp) { return to_v1(kDat2.rsp_free_func(rsp)); }

DAPPLE_V1_CALL(dat_cr_query, DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM* param) {
  return to_v1(kDat2.cr_query_func(cr, mask, param));
}

DAPPLE_V1_CALL(dat_cr_accept, DAT_CR_HANDLE cr, DAT_EP_HANDLE ep, DAT_COUNT private_data_size, DAT_PVOID private_data) {
  return to_v1(kDat2.cr_accept_func(cr, ep, private_data_size, private_data));
}

DAPPLE_V1_CALL(dat_cr_handoff, DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier) {
  return to_v1(kDat2.cr_handoff_func(cr, qualifier));
}

DAPPLE_V1_CALL(dat_srq_create, DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR* attr, DAT_SRQ_HANDLE* srq) {
  return to_v1(kDat2.srq_create_func(ia, pz, attr, srq));
}

DAPPLE_V1_CALL(dat_srq_resize, DAT_SRQ_HANDLE srq, DAT_COUNT max_recv_dtos) {
  return to_v1(kDat2.srq_resize_func(srq, max_recv_dtos));
}

DAPPLE_V1_CALL(dat_srq_set_lw, DAT_SRQ_HANDLE srq, DAT_COUNT low_watermark) {
  return to_v1(kDat2.srq_set_lw_func(srq, low_watermark));
}

DAPPLE_V1_CALL(dat_srq_free, DAT_SRQ_HANDLE srq) { return to_v1(kDat2.srq_free_func(srq)); }

}  // namespace dapple::v1
