/* The types and constants of DAT 1.2. <dat2/common/types.h> has those that it shares with 2.0, and explains the names.
 * Programs include <dat/udat.h>, which adds the calls. */
#ifndef _DAT_H_
#define _DAT_H_

#include <dat/dat_error.h>

#include <dat2/common/types.h>

#include <dat/dat_layouts.h>

#define DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR (UINT64_C(1) << 2)
#define DAT_EP_FIELD_LOCAL_PORT_QUAL (UINT64_C(1) << 3)
#define DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR (UINT64_C(1) << 4)
#define DAT_EP_FIELD_REMOTE_PORT_QUAL (UINT64_C(1) << 5)
#define DAT_EP_FIELD_PZ_HANDLE (UINT64_C(1) << 6)
#define DAT_EP_FIELD_RECV_EVD_HANDLE (UINT64_C(1) << 7)
#define DAT_EP_FIELD_REQUEST_EVD_HANDLE (UINT64_C(1) << 8)
#define DAT_EP_FIELD_CONNECT_EVD_HANDLE (UINT64_C(1) << 9)
#define DAT_EP_FIELD_SRQ_HANDLE (UINT64_C(1) << 10)
#define DAT_EP_FIELD_ALL UINT64_C(0x7FFFF7FF)

#define DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR (UINT64_C(1) << 31)
#define DAT_IA_FIELD_IA_TRANSPORT_ATTR (UINT64_C(1) << 32)
#define DAT_IA_FIELD_IA_NUM_VENDOR_ATTR (UINT64_C(1) << 33)
#define DAT_IA_FIELD_IA_VENDOR_ATTR (UINT64_C(1) << 34)
#define DAT_IA_FIELD_ALL UINT64_C(0x7FFFFFFFF)

#define DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR (UINT64_C(1) << 24)
#define DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR (UINT64_C(1) << 25)
#define DAT_PROVIDER_FIELD_ALL UINT64_C(0x3FFFFFF)

#endif
