/* The table of a DAT 1.2 provider. Dapple's handles lead to tables of DAT 2.0, so the direct calls are the public ones.
 */
#ifndef _DAT_REDIRECTION_H_
#define _DAT_REDIRECTION_H_

#include <dat/udat.h>

#include <dat2/common/table.h>

#define DAT_IA_QUERY dat_ia_query
#define DAT_SET_CONSUMER_CONTEXT dat_set_consumer_context
#define DAT_GET_CONSUMER_CONTEXT dat_get_consumer_context
#define DAT_GET_HANDLE_TYPE dat_get_handle_type
#define DAT_PZ_CREATE dat_pz_create
#define DAT_PZ_QUERY dat_pz_query
#define DAT_PZ_FREE dat_pz_free
#define DAT_LMR_CREATE dat_lmr_create
#define DAT_LMR_QUERY dat_lmr_query
#define DAT_LMR_FREE dat_lmr_free
#define DAT_LMR_SYNC_RDMA_READ dat_lmr_sync_rdma_read
#define DAT_LMR_SYNC_RDMA_WRITE dat_lmr_sync_rdma_write
#define DAT_RMR_CREATE dat_rmr_create
#define DAT_RMR_BIND dat_rmr_bind
#define DAT_RMR_QUERY dat_rmr_query
#define DAT_RMR_FREE dat_rmr_free
#define DAT_EVD_CREATE dat_evd_create
#define DAT_EVD_DEQUEUE dat_evd_dequeue
#define DAT_EVD_WAIT dat_evd_wait
#define DAT_EVD_POST_SE dat_evd_post_se
#define DAT_EVD_RESIZE dat_evd_resize
#define DAT_EVD_MODIFY_CNO dat_evd_modify_cno
#define DAT_EVD_ENABLE dat_evd_enable
#define DAT_EVD_DISABLE dat_evd_disable
#define DAT_EVD_SET_UNWAITABLE dat_evd_set_unwaitable
#define DAT_EVD_CLEAR_UNWAITABLE dat_evd_clear_unwaitable
#define DAT_EVD_QUERY dat_evd_query
#define DAT_EVD_FREE dat_evd_free
#define DAT_CNO_CREATE dat_cno_create
#define DAT_CNO_MODIFY_AGENT dat_cno_modify_agent
#define DAT_CNO_WAIT dat_cno_wait
#define DAT_CNO_QUERY dat_cno_query
#define DAT_CNO_FREE dat_cno_free
#define DAT_EP_CREATE dat_ep_create
#define DAT_EP_CREATE_WITH_SRQ dat_ep_create_with_srq
#define DAT_EP_QUERY dat_ep_query
#define DAT_EP_MODIFY dat_ep_modify
#define DAT_EP_GET_STATUS dat_ep_get_status
#define DAT_EP_RECV_QUERY dat_ep_recv_query
#define DAT_EP_SET_WATERMARK dat_ep_set_watermark
#define DAT_EP_RESET dat_ep_reset
#define DAT_EP_FREE dat_ep_free
#define DAT_EP_CONNECT dat_ep_connect
#define DAT_EP_DUP_CONNECT dat_ep_dup_connect
#define DAT_EP_DISCONNECT dat_ep_disconnect
#define DAT_PSP_CREATE dat_psp_create
#define DAT_PSP_CREATE_ANY dat_psp_create_any
#define DAT_PSP_QUERY dat_psp_query
#define DAT_PSP_FREE dat_psp_free
#define DAT_RSP_CREATE dat_rsp_create
#define DAT_RSP_QUERY dat_rsp_query
#define DAT_RSP_FREE dat_rsp_free
#define DAT_CR_QUERY dat_cr_query
#define DAT_CR_ACCEPT dat_cr_accept
#define DAT_CR_REJECT dat_cr_reject
#define DAT_CR_HANDOFF dat_cr_handoff
#define DAT_EP_POST_RECV dat_ep_post_recv
#define DAT_EP_POST_SEND dat_ep_post_send
#define DAT_EP_POST_RDMA_WRITE dat_ep_post_rdma_write
#define DAT_EP_POST_RDMA_READ dat_ep_post_rdma_read
#define DAT_SRQ_CREATE dat_srq_create
#define DAT_SRQ_POST_RECV dat_srq_post_recv
#define DAT_SRQ_RESIZE dat_srq_resize
#define DAT_SRQ_SET_LW dat_srq_set_lw
#define DAT_SRQ_QUERY dat_srq_query
#define DAT_SRQ_FREE dat_srq_free

#endif
