/* DAT 1.2. This is the header that programs include; link with -ldat. Most calls, and the rules for all, are in
 * <dat2/common/calls.h>. The three here have fewer arguments than in DAT 2.0. */
#ifndef _UDAT_H_
#define _UDAT_H_

#include <dat/dat.h>
#include <dat/udat_vendor_specific.h>

#include <dat2/common/calls.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Registers memory, as the call of this name in <dat2/udat.h> does with DAT_VA_TYPE_VA. */
DAT_RETURN dat_lmr_create(DAT_IA_HANDLE ia, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION region, DAT_VLEN length,
                          DAT_PZ_HANDLE pz, DAT_MEM_PRIV_FLAGS privileges, DAT_LMR_HANDLE* lmr,
                          DAT_LMR_CONTEXT* lmr_context, DAT_RMR_CONTEXT* rmr_context, DAT_VLEN* registered_length,
                          DAT_VADDR* registered_address);

/* Binds a window, as the call of this name in <dat2/udat.h> does, to the region whose local key is in `range`. */
DAT_RETURN dat_rmr_bind(DAT_RMR_HANDLE rmr, const DAT_LMR_TRIPLET* range, DAT_MEM_PRIV_FLAGS privileges,
                        DAT_EP_HANDLE ep, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
                        DAT_RMR_CONTEXT* rmr_context);

/* Destroys the request. The peer gets PEER_REJECTED. */
DAT_RETURN dat_cr_reject(DAT_CR_HANDLE cr);

#ifdef __cplusplus
}
#endif

#endif
