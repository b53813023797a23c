/* DAT 2.0. This is the header that programs include; link with -ldat2. Most calls, and the rules for all, are in
 * <dat2/common/calls.h>. Those here are new since DAT 1.2, or have more arguments. */
#ifndef _UDAT_H_
#define _UDAT_H_

#include <dat2/dat.h>
#include <dat2/udat_vendor_specific.h>

#include <dat2/common/calls.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Any handle ---- */

/* Carries the macros of <dat2/dat_ib_extensions.h>. An unknown operation gives DAT_NOT_IMPLEMENTED. */
DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, ...);

/* ---- Memory regions ---- */

/* Registers `length` bytes, or with DAT_MEM_TYPE_LMR the range of another region. The memory must stay mapped until
 * dat_lmr_free. `lmr_context` goes in local segments and `rmr_context` in a peer's. The range actually registered may
 * be larger than the one asked for. The last three pointers may be null. */
DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region, DAT_VLEN length,
                          DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_LMR_HANDLE* lmr,
                          DAT_LMR_CONTEXT* lmr_context, DAT_RMR_CONTEXT* rmr_context, DAT_VLEN* registered_length,
                          DAT_VADDR* registered_address);

/* ---- Memory windows ---- */

/* Makes an unbound window that only the peer of the endpoint that binds it can use. */
DAT_RETURN dat_rmr_create_for_ep(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE* rmr);

/* Opens `range` of `lmr` to remote access under a new key, and kills the previous key; a length of 0 only does the
 * latter. The key is returned at once and later posts on `ep` wait for the bind, so it can be sent right away. The
 * completion goes to the request EVD. A remote right needs the like local one on `lmr`, or DAT_PRIVILEGES_VIOLATION. */
DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr, DAT_LMR_HANDLE lmr, const DAT_LMR_TRIPLET* range,
                        DAT_MEM_PRIV_FLAGS privileges, DAT_VA_TYPE va_type, DAT_EP_HANDLE ep, DAT_RMR_COOKIE cookie,
                        DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT* rmr_context);

/* ---- Notification objects ---- */

/* Makes a CNO with a descriptor that poll and epoll see as readable once it is triggered. The CNO owns it. */
DAT_RETURN dat_cno_fd_create(DAT_IA_HANDLE ia, DAT_FD* fd, DAT_CNO_HANDLE* cno);

/* Reports, without blocking, the EVD that last triggered the CNO, or null if none has; and clears the trigger. */
DAT_RETURN dat_cno_trigger(DAT_CNO_HANDLE cno, DAT_EVD_HANDLE* evd);

/* ---- Connecting ---- */

/* Like dat_ep_connect, to the common service point at the port in `address`. */
DAT_RETURN dat_ep_common_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout,
                                 DAT_COUNT private_data_size, const DAT_PVOID private_data);

/* ---- Listening ---- */

/* Like dat_psp_create, on the IPv4 or IPv6 address and port in `address`. */
DAT_RETURN dat_csp_create(DAT_IA_HANDLE ia, DAT_COMM* comm, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd,
                          DAT_CSP_HANDLE* csp);

/* Reports what the service point was made with. The pointers are good until it is freed. */
DAT_RETURN dat_csp_query(DAT_CSP_HANDLE csp, DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM* param);

/* Stops listening. Requests already delivered stay valid. */
DAT_RETURN dat_csp_free(DAT_CSP_HANDLE csp);

/* Destroys the request. The peer gets PEER_REJECTED, with the private data. */
DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr, DAT_COUNT private_data_size, const DAT_PVOID private_data);

/* ---- Transfers ---- */

/* Like dat_ep_post_send. If `invalidate` is set, the message also unbinds the peer's window with this key. */
DAT_RETURN dat_ep_post_send_with_invalidate(DAT_EP_HANDLE ep, DAT_COUNT segment_count, DAT_LMR_TRIPLET* segments,
                                            DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate,
                                            DAT_RMR_CONTEXT rmr_context);

/* Like dat_ep_post_rdma_read, into local memory named by its remote key. */
DAT_RETURN dat_ep_post_rdma_read_to_rmr(DAT_EP_HANDLE ep, const DAT_RMR_TRIPLET* local, DAT_DTO_COOKIE cookie,
                                        const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags);

#ifdef __cplusplus
}
#endif

#endif
