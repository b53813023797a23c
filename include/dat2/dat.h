/* The types and constants of DAT 2.0 that 1.2 lacks or lays out differently. <dat2/common/types.h> has the rest, and
 * explains the names. Programs include <dat2/udat.h>, which adds the calls. */
#ifndef _DAT_H_
#define _DAT_H_

#include <dat2/dat_error.h>

#include <dat2/common/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Protection zones and memory ---- */

typedef DAT_UINT32 DAT_SEG_LENGTH;

/* A piece of local registered memory. If its length is zero the other fields are not looked at. */
typedef struct dat_lmr_triplet {
  DAT_VADDR virtual_address;
  DAT_SEG_LENGTH segment_length;
  DAT_LMR_CONTEXT lmr_context;
} DAT_LMR_TRIPLET;

/* A piece of a peer's memory, in this host's byte order. */
typedef struct dat_rmr_triplet {
  DAT_VADDR virtual_address;
  DAT_SEG_LENGTH segment_length;
  DAT_RMR_CONTEXT rmr_context;
} DAT_RMR_TRIPLET;

/* How a region is addressed: by virtual address, or zero-based. */
typedef enum dat_va_type { DAT_VA_TYPE_VA = 0, DAT_VA_TYPE_ZB = 1 } DAT_VA_TYPE;

typedef struct dat_lmr_param {
  DAT_IA_HANDLE ia_handle;
  DAT_MEM_TYPE mem_type;
  DAT_REGION_DESCRIPTION region_desc;
  DAT_VLEN length;
  DAT_PZ_HANDLE pz_handle;
  DAT_MEM_PRIV_FLAGS mem_priv;
  DAT_VA_TYPE va_type;
  DAT_LMR_CONTEXT lmr_context;
  DAT_RMR_CONTEXT rmr_context;
  DAT_VLEN registered_size;
  DAT_VADDR registered_address;
} DAT_LMR_PARAM;

typedef enum dat_lmr_param_mask {
  DAT_LMR_FIELD_IA_HANDLE = 0x1,
  DAT_LMR_FIELD_MEM_TYPE = 0x2,
  DAT_LMR_FIELD_REGION_DESC = 0x4,
  DAT_LMR_FIELD_LENGTH = 0x8,
  DAT_LMR_FIELD_PZ_HANDLE = 0x10,
  DAT_LMR_FIELD_MEM_PRIV = 0x20,
  DAT_LMR_FIELD_VA_TYPE = 0x40,
  DAT_LMR_FIELD_LMR_CONTEXT = 0x80,
  DAT_LMR_FIELD_RMR_CONTEXT = 0x100,
  DAT_LMR_FIELD_REGISTERED_SIZE = 0x200,
  DAT_LMR_FIELD_REGISTERED_ADDRESS = 0x400,
  DAT_LMR_FIELD_ALL = 0x7FF
} DAT_LMR_PARAM_MASK;

/* Who may use a window: one endpoint's peer, or the peer of any endpoint in the zone. ANY says that a provider
 * offers both. */
typedef enum dat_rmr_scope { DAT_RMR_SCOPE_EP, DAT_RMR_SCOPE_PZ, DAT_RMR_SCOPE_ANY } DAT_RMR_SCOPE;

typedef struct dat_rmr_param {
  DAT_IA_HANDLE ia_handle;
  DAT_PZ_HANDLE pz_handle;
  DAT_LMR_TRIPLET lmr_triplet;
  DAT_MEM_PRIV_FLAGS mem_priv;
  DAT_RMR_CONTEXT rmr_context;
  DAT_RMR_SCOPE rmr_scope;
  DAT_VA_TYPE va_type;
} DAT_RMR_PARAM;

typedef enum dat_rmr_param_mask {
  DAT_RMR_FIELD_IA_HANDLE = 0x1,
  DAT_RMR_FIELD_PZ_HANDLE = 0x2,
  DAT_RMR_FIELD_LMR_TRIPLET = 0x4,
  DAT_RMR_FIELD_MEM_PRIV = 0x8,
  DAT_RMR_FIELD_RMR_CONTEXT = 0x10,
  DAT_RMR_FIELD_RMR_SCOPE = 0x20,
  DAT_RMR_FIELD_VA_TYPE = 0x40,
  DAT_RMR_FIELD_ALL = 0x7F
} DAT_RMR_PARAM_MASK;

/* ---- Endpoints ---- */

typedef struct dat_ep_attr {
  DAT_SERVICE_TYPE service_type;
  DAT_SEG_LENGTH max_message_size;
  DAT_SEG_LENGTH max_rdma_size;
  DAT_QOS qos;
  DAT_COMPLETION_FLAGS recv_completion_flags;
  DAT_COMPLETION_FLAGS request_completion_flags;
  DAT_COUNT max_recv_dtos; /* Outstanding at once. */
  DAT_COUNT max_request_dtos;
  DAT_COUNT max_recv_iov; /* Segments in one operation. */
  DAT_COUNT max_request_iov;
  DAT_COUNT max_rdma_read_in; /* Reads in progress with this end as the target. */
  DAT_COUNT max_rdma_read_out;
  DAT_COUNT srq_soft_hw;
  DAT_COUNT max_rdma_read_iov;
  DAT_COUNT max_rdma_write_iov;
  DAT_COUNT ep_transport_specific_count;
  DAT_NAMED_ATTR* ep_transport_specific;
  DAT_COUNT ep_provider_specific_count;
  DAT_NAMED_ATTR* ep_provider_specific;
} DAT_EP_ATTR;

typedef struct dat_ep_param {
  DAT_IA_HANDLE ia_handle;
  DAT_EP_STATE ep_state;
  DAT_COMM comm;
  DAT_IA_ADDRESS_PTR local_ia_address_ptr;
  DAT_PORT_QUAL local_port_qual;
  DAT_IA_ADDRESS_PTR remote_ia_address_ptr;
  DAT_PORT_QUAL remote_port_qual;
  DAT_PZ_HANDLE pz_handle;
  DAT_EVD_HANDLE recv_evd_handle;
  DAT_EVD_HANDLE request_evd_handle;
  DAT_EVD_HANDLE connect_evd_handle;
  DAT_SRQ_HANDLE srq_handle;
  DAT_EP_ATTR ep_attr;
} DAT_EP_PARAM;

#define DAT_EP_FIELD_COMM (UINT64_C(1) << 2)
#define DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR (UINT64_C(1) << 3)
#define DAT_EP_FIELD_LOCAL_PORT_QUAL (UINT64_C(1) << 4)
#define DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR (UINT64_C(1) << 5)
#define DAT_EP_FIELD_REMOTE_PORT_QUAL (UINT64_C(1) << 6)
#define DAT_EP_FIELD_PZ_HANDLE (UINT64_C(1) << 7)
#define DAT_EP_FIELD_RECV_EVD_HANDLE (UINT64_C(1) << 8)
#define DAT_EP_FIELD_REQUEST_EVD_HANDLE (UINT64_C(1) << 9)
#define DAT_EP_FIELD_CONNECT_EVD_HANDLE (UINT64_C(1) << 10)
#define DAT_EP_FIELD_SRQ_HANDLE (UINT64_C(1) << 11)
#define DAT_EP_FIELD_ALL UINT64_C(0x7FFFFFFF)

/* ---- Shared receive queues ---- */

typedef enum dat_srq_state { DAT_SRQ_STATE_ERROR, DAT_SRQ_STATE_OPERATIONAL, DAT_SRQ_STATE_SHUTDOWN } DAT_SRQ_STATE;

typedef struct dat_srq_param {
  DAT_IA_HANDLE ia_handle;
  DAT_SRQ_STATE srq_state;
  DAT_PZ_HANDLE pz_handle;
  DAT_COUNT max_recv_dtos;
  DAT_COUNT max_recv_iov;
  DAT_COUNT low_watermark;
  DAT_COUNT available_dto_count;   /* Posted, and taken by no endpoint yet. */
  DAT_COUNT outstanding_dto_count; /* Posted, and their completions not yet dequeued. */
} DAT_SRQ_PARAM;

/* ---- Service points and connection requests ---- */

typedef DAT_HANDLE DAT_CSP_HANDLE;

typedef struct dat_csp_param {
  DAT_IA_HANDLE ia_handle;
  DAT_COMM* comm;
  DAT_IA_ADDRESS_PTR address_ptr;
  DAT_EVD_HANDLE evd_handle;
} DAT_CSP_PARAM;

typedef enum dat_csp_param_mask {
  DAT_CSP_FIELD_IA_HANDLE = 0x1,
  DAT_CSP_FIELD_COMM = 0x2,
  DAT_CSP_FIELD_IA_ADDRESS = 0x4,
  DAT_CSP_FIELD_EVD_HANDLE = 0x8,
  DAT_CSP_FIELD_ALL = 0xF
} DAT_CSP_PARAM_MASK;

/* ---- Events ---- */

typedef enum dat_dtos {
  DAT_DTO_SEND,
  DAT_DTO_RDMA_WRITE,
  DAT_DTO_RDMA_READ,
  DAT_DTO_RECEIVE,
  DAT_DTO_RECEIVE_WITH_INVALIDATE,
  DAT_DTO_BIND_MW,
  DAT_DTO_LMR_FMR,        /* Kernel interface only. */
  DAT_DTO_LMR_INVALIDATE, /* Kernel interface only. */
  DAT_DTO_EXTENSION_BASE
} DAT_DTOS;

typedef struct dat_dto_completion_event_data {
  DAT_EP_HANDLE ep_handle;
  DAT_DTO_COOKIE user_cookie;
  DAT_DTO_COMPLETION_STATUS status;
  DAT_SEG_LENGTH transfered_length; /* Only on success. */
  DAT_DTOS operation;
  DAT_RMR_CONTEXT rmr_context; /* For DAT_DTO_RECEIVE_WITH_INVALIDATE, the key that the sender invalidated. */
} DAT_DTO_COMPLETION_EVENT_DATA;

typedef union dat_sp_handle {
  DAT_RSP_HANDLE rsp_handle;
  DAT_PSP_HANDLE psp_handle;
  DAT_CSP_HANDLE csp_handle;
} DAT_SP_HANDLE;

typedef struct dat_cr_arrival_event_data {
  DAT_SP_HANDLE sp_handle; /* An RSP listens no more after this. */
  DAT_IA_ADDRESS_PTR local_ia_address_ptr;
  DAT_CONN_QUAL conn_qual;
  DAT_CR_HANDLE cr_handle;
  DAT_BOOLEAN truncate_flag; /* Some of the private data was cut off. */
} DAT_CR_ARRIVAL_EVENT_DATA;

typedef union dat_event_data {
  DAT_DTO_COMPLETION_EVENT_DATA dto_completion_event_data;
  DAT_RMR_BIND_COMPLETION_EVENT_DATA rmr_completion_event_data;
  DAT_CR_ARRIVAL_EVENT_DATA cr_arrival_event_data;
  DAT_CONNECTION_EVENT_DATA connect_event_data;
  DAT_ASYNCH_ERROR_EVENT_DATA asynch_error_event_data;
  DAT_SOFTWARE_EVENT_DATA software_event_data;
} DAT_EVENT_DATA;

typedef struct dat_event {
  DAT_EVENT_NUMBER event_number;
  DAT_EVD_HANDLE evd_handle;
  DAT_EVENT_DATA event_data;
  DAT_UINT64 event_extension_data[8];
} DAT_EVENT;

/* ---- Event dispatchers and notification objects ---- */

typedef enum dat_proxy_type { DAT_PROXY_TYPE_NONE, DAT_PROXY_TYPE_AGENT, DAT_PROXY_TYPE_FD } DAT_PROXY_TYPE;

typedef struct dat_cno_param {
  DAT_IA_HANDLE ia_handle;
  DAT_PROXY_TYPE proxy_type;
  union {
    DAT_OS_WAIT_PROXY_AGENT agent;
    DAT_FD fd;
    DAT_PVOID none;
  } proxy;
} DAT_CNO_PARAM;

/* Unlike the other masks, these are not separate bits. */
typedef enum dat_cno_param_mask {
  DAT_CNO_FIELD_IA_HANDLE = 1,
  DAT_CNO_FIELD_PROXY_TYPE = 2,
  DAT_CNO_FIELD_PROXY = 3,
  DAT_CNO_FIELD_ALL = 4
} DAT_CNO_PARAM_MASK;

/* ---- Adapters ---- */

typedef enum dat_extension { DAT_EXTENSION_NONE, DAT_EXTENSION_IB, DAT_EXTENSION_IW } DAT_EXTENSION;
#define DAT_IB_EXTENSION 1
#define DAT_IW_EXTENSION 2

/* An operation of dat_extension_op. Those that open and close an adapter are numbered from these. */
typedef int DAT_EXTENDED_OP;
#define DAT_OPEN_EXTENSION_BASE 0x1000
#define DAT_CLOSE_EXTENSION_BASE 0x2000

/* The pointers are the provider's, and good until the adapter is closed. */
typedef struct dat_ia_attr {
  char adapter_name[DAT_NAME_MAX_LENGTH];
  char vendor_name[DAT_NAME_MAX_LENGTH];
  DAT_UINT32 hardware_version_major;
  DAT_UINT32 hardware_version_minor;
  DAT_UINT32 firmware_version_major;
  DAT_UINT32 firmware_version_minor;
  DAT_IA_ADDRESS_PTR ia_address_ptr; /* What peers give to dat_ep_connect. */
  DAT_COUNT max_eps;
  DAT_COUNT max_dto_per_ep;
  DAT_COUNT max_rdma_read_per_ep_in;
  DAT_COUNT max_rdma_read_per_ep_out;
  DAT_COUNT max_evds;
  DAT_COUNT max_evd_qlen;
  DAT_COUNT max_iov_segments_per_dto;
  DAT_COUNT max_lmrs;
  DAT_SEG_LENGTH max_lmr_block_size;
  DAT_VADDR max_lmr_virtual_address;
  DAT_COUNT max_pzs;
  DAT_SEG_LENGTH max_message_size;
  DAT_SEG_LENGTH max_rdma_size;
  DAT_COUNT max_rmrs;
  DAT_VADDR max_rmr_target_address;
  DAT_COUNT max_srqs;
  DAT_COUNT max_ep_per_srq;
  DAT_COUNT max_recv_per_srq;
  DAT_COUNT max_iov_segments_per_rdma_read;
  DAT_COUNT max_iov_segments_per_rdma_write;
  DAT_COUNT max_rdma_read_in;
  DAT_COUNT max_rdma_read_out;
  DAT_BOOLEAN max_rdma_read_per_ep_in_guaranteed;
  DAT_BOOLEAN max_rdma_read_per_ep_out_guaranteed;
  DAT_BOOLEAN zb_supported;
  DAT_EXTENSION extension_supported;
  DAT_COUNT extension_version;
  DAT_COUNT num_transport_attr;
  DAT_NAMED_ATTR* transport_attr;
  DAT_COUNT num_vendor_attr;
  DAT_NAMED_ATTR* vendor_attr;
} DAT_IA_ATTR;

#define DAT_IA_FIELD_IA_ZB_SUPPORTED (UINT64_C(1) << 31)
#define DAT_IA_FIELD_IA_EXTENSION (UINT64_C(1) << 32)
#define DAT_IA_FIELD_IA_EXTENSION_VERSION (UINT64_C(1) << 33)
#define DAT_IA_FIELD_IA_NUM_TRANSPORT_ATTR (UINT64_C(1) << 34)
#define DAT_IA_FIELD_IA_TRANSPORT_ATTR (UINT64_C(1) << 35)
#define DAT_IA_FIELD_IA_NUM_VENDOR_ATTR (UINT64_C(1) << 36)
#define DAT_IA_FIELD_IA_VENDOR_ATTR (UINT64_C(1) << 37)
#define DAT_IA_FIELD_ALL UINT64_C(0x3FFFFFFFFF)

/* Load balancing over redundant paths. */
typedef DAT_UINT32 DAT_HA_LB;
#define DAT_HA_LB_NONE ((DAT_HA_LB)0)
#define DAT_HA_LB_INTERCOMM ((DAT_HA_LB)1)
#define DAT_HA_LB_INTRACOMM ((DAT_HA_LB)2)

typedef struct dat_provider_attr {
  char provider_name[DAT_NAME_MAX_LENGTH];
  DAT_UINT32 provider_version_major;
  DAT_UINT32 provider_version_minor;
  DAT_UINT32 dapl_version_major;
  DAT_UINT32 dapl_version_minor;
  DAT_MEM_TYPE lmr_mem_types_supported;
  DAT_IOV_OWNERSHIP iov_ownership_on_return;
  DAT_QOS dat_qos_supported;
  DAT_COMPLETION_FLAGS completion_flags_supported;
  DAT_BOOLEAN is_thread_safe;
  DAT_COUNT max_private_data_size;
  DAT_BOOLEAN supports_multipath;
  DAT_EP_CREATOR_FOR_PSP ep_creator;
  DAT_PZ_SUPPORT pz_support;
  DAT_UINT32 optimal_buffer_alignment;
  /* Whether two streams can share an EVD. Both indices run in the order of DAT_EVD_FLAGS. */
  const DAT_BOOLEAN evd_stream_merging_supported[6][6];
  DAT_BOOLEAN srq_supported;
  DAT_COUNT srq_watermarks_supported;
  DAT_BOOLEAN srq_ep_pz_difference_supported;
  DAT_COUNT srq_info_supported;
  DAT_COUNT ep_recv_info_supported;
  DAT_BOOLEAN lmr_sync_req;
  DAT_BOOLEAN dto_async_return_guaranteed;
  DAT_BOOLEAN rdma_write_for_rdma_read_req;
  DAT_BOOLEAN rdma_read_lmr_rmr_context_exposure;
  DAT_RMR_SCOPE rmr_scope_supported;
  DAT_BOOLEAN is_signal_safe;
  DAT_BOOLEAN ha_supported;
  DAT_HA_LB ha_loadbalancing;
  DAT_COUNT num_provider_specific_attr;
  DAT_NAMED_ATTR* provider_specific_attr;
} DAT_PROVIDER_ATTR;

#define DAT_PROVIDER_FIELD_RDMA_READ_LMR_RMR_CONTEXT_EXPOSURE (UINT64_C(1) << 24)
#define DAT_PROVIDER_FIELD_RMR_SCOPE_SUPPORTED (UINT64_C(1) << 25)
#define DAT_PROVIDER_FIELD_IS_SIGNAL_SAFE (UINT64_C(1) << 26)
#define DAT_PROVIDER_FIELD_HA_SUPPORTED (UINT64_C(1) << 27)
#define DAT_PROVIDER_FIELD_HA_LB (UINT64_C(1) << 28)
#define DAT_PROVIDER_FIELD_NUM_PROVIDER_SPECIFIC_ATTR (UINT64_C(1) << 29)
#define DAT_PROVIDER_FIELD_PROVIDER_SPECIFIC_ATTR (UINT64_C(1) << 30)
#define DAT_PROVIDER_FIELD_ALL UINT64_C(0x7FFFFFFF)

/* ---- Other spellings ---- */

#define DAT_CONNECT_MULTIPATH_REQUESTED_FLAG DAT_CONNECT_MULTIPATH_FLAG
#define DAT_IA_FIELD_IA_EXTENSIONS_SUPPORTED DAT_IA_FIELD_IA_EXTENSION

#ifdef __cplusplus
}
#endif

#endif
