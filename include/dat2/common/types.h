/* The types and constants that DAT 1.2 and 2.0 share, object by object. Each version's dat.h has the others.
 *
 *   IA   interface adapter: an open device      EP   endpoint: one end of a connection
 *   PZ   protection zone                        SRQ  shared receive queue
 *   LMR  local memory region                    PSP, RSP, CSP  public, reserved and common service points
 *   RMR  remote memory region: a window         CR   connection request
 *   EVD  event dispatcher: a queue of events    DTO  data transfer operation
 *   CNO  notification object over several EVDs
 *
 * Each *_PARAM or *_ATTR structure has a mask type with a bit for each field, in the fields' order. */
#ifndef _DAT_COMMON_TYPES_H_
#define _DAT_COMMON_TYPES_H_

#include <dat2/common/errors.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ---- */

typedef enum dat_boolean { DAT_FALSE = 0, DAT_TRUE = 1 } DAT_BOOLEAN;

typedef char* DAT_NAME_PTR;
#define DAT_NAME_MAX_LENGTH 256 /* With the terminator. */

typedef struct dat_named_attr {
  const char* name;
  const char* value;
} DAT_NAMED_ATTR;

/* The consumer's own value, handed back unchanged. */
typedef union dat_context {
  DAT_PVOID as_ptr;
  DAT_UINT64 as_64;
  DAT_UVERYLONG as_index;
} DAT_CONTEXT;
typedef DAT_CONTEXT DAT_DTO_COOKIE;
typedef DAT_CONTEXT DAT_RMR_COOKIE;

typedef DAT_UINT32 DAT_TIMEOUT; /* In microseconds. */
#define DAT_TIMEOUT_INFINITE ((DAT_TIMEOUT)0xFFFFFFFF)

#define DAT_VALUE_UNKNOWN ((DAT_COUNT)-2)

typedef DAT_SOCK_ADDR* DAT_IA_ADDRESS_PTR;
typedef DAT_UINT64 DAT_CONN_QUAL; /* Names a service point on an adapter, as a port does on a host. */
typedef DAT_UINT64 DAT_PORT_QUAL;

typedef enum dat_close_flags { DAT_CLOSE_ABRUPT_FLAG = 0, DAT_CLOSE_GRACEFUL_FLAG = 1 } DAT_CLOSE_FLAGS;
#define DAT_CLOSE_DEFAULT DAT_CLOSE_ABRUPT_FLAG

/* ---- Handles ---- */

typedef DAT_PVOID DAT_HANDLE;
typedef DAT_HANDLE DAT_IA_HANDLE;
typedef DAT_HANDLE DAT_PZ_HANDLE;
typedef DAT_HANDLE DAT_LMR_HANDLE;
typedef DAT_HANDLE DAT_RMR_HANDLE;
typedef DAT_HANDLE DAT_EVD_HANDLE;
typedef DAT_HANDLE DAT_CNO_HANDLE;
typedef DAT_HANDLE DAT_EP_HANDLE;
typedef DAT_HANDLE DAT_SRQ_HANDLE;
typedef DAT_HANDLE DAT_PSP_HANDLE;
typedef DAT_HANDLE DAT_RSP_HANDLE;
typedef DAT_HANDLE DAT_CR_HANDLE;
#define DAT_HANDLE_NULL ((DAT_HANDLE)NULL)

typedef enum dat_handle_type {
  DAT_HANDLE_TYPE_CR,
  DAT_HANDLE_TYPE_EP,
  DAT_HANDLE_TYPE_EVD,
  DAT_HANDLE_TYPE_IA,
  DAT_HANDLE_TYPE_LMR,
  DAT_HANDLE_TYPE_PSP,
  DAT_HANDLE_TYPE_PZ,
  DAT_HANDLE_TYPE_RMR,
  DAT_HANDLE_TYPE_RSP,
  DAT_HANDLE_TYPE_CNO,
  DAT_HANDLE_TYPE_SRQ,
#if DAT_VERSION_MAJOR > 1
  DAT_HANDLE_TYPE_CSP,
  DAT_HANDLE_TYPE_EXTENSION_BASE
#endif
} DAT_HANDLE_TYPE;

/* ---- Protection zones and memory ---- */

typedef struct dat_pz_param {
  DAT_IA_HANDLE ia_handle;
} DAT_PZ_PARAM;

typedef enum dat_pz_param_mask { DAT_PZ_FIELD_IA_HANDLE = 0x1, DAT_PZ_FIELD_ALL = 0x1 } DAT_PZ_PARAM_MASK;

typedef DAT_UINT64 DAT_VADDR;
typedef DAT_UINT64 DAT_VLEN;
typedef DAT_UINT32 DAT_LMR_CONTEXT; /* The key for local access. */
typedef DAT_UINT32 DAT_RMR_CONTEXT; /* The key that a peer presents. */

typedef enum dat_mem_priv_flags {
  DAT_MEM_PRIV_NONE_FLAG = 0x00,
  DAT_MEM_PRIV_LOCAL_READ_FLAG = 0x01,
  DAT_MEM_PRIV_REMOTE_READ_FLAG = 0x02,
  DAT_MEM_PRIV_LOCAL_WRITE_FLAG = 0x10,
  DAT_MEM_PRIV_REMOTE_WRITE_FLAG = 0x20,
  DAT_MEM_PRIV_ALL_FLAG = 0x33,
#if DAT_VERSION_MAJOR > 1
  DAT_MEM_PRIV_EXTENSION_BASE = 0x40
#endif
} DAT_MEM_PRIV_FLAGS;
#define DAT_MEM_PRIV_READ_FLAG (DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_REMOTE_READ_FLAG)
#define DAT_MEM_PRIV_WRITE_FLAG (DAT_MEM_PRIV_LOCAL_WRITE_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG)

/* Selects the member of DAT_REGION_DESCRIPTION. */
typedef enum dat_mem_type {
  DAT_MEM_TYPE_VIRTUAL = 0,
  DAT_MEM_TYPE_LMR = 1,
  DAT_MEM_TYPE_SHARED_VIRTUAL = 2
} DAT_MEM_TYPE;

#define DAT_LMR_COOKIE_SIZE 40
typedef char (*DAT_LMR_COOKIE)[DAT_LMR_COOKIE_SIZE];

typedef struct dat_shared_memory {
  DAT_PVOID virtual_address;
  DAT_LMR_COOKIE shared_memory_id; /* The same in every process that registers this memory. */
} DAT_SHARED_MEMORY;

typedef union dat_region_description {
  DAT_PVOID for_va;
  DAT_LMR_HANDLE for_lmr_handle;
  DAT_SHARED_MEMORY for_shared_memory;
} DAT_REGION_DESCRIPTION;

/* ---- Endpoints ---- */

typedef enum dat_completion_flags {
  DAT_COMPLETION_DEFAULT_FLAG = 0x00,
  DAT_COMPLETION_SUPPRESS_FLAG = 0x01,       /* No event, unless the request fails. */
  DAT_COMPLETION_SOLICITED_WAIT_FLAG = 0x02, /* The peer's receive wakes its waiter. */
  DAT_COMPLETION_UNSIGNALLED_FLAG = 0x04,    /* The event is queued but wakes nobody. */
  DAT_COMPLETION_BARRIER_FENCE_FLAG = 0x08,  /* Starts after earlier RDMA reads have finished. */
  DAT_COMPLETION_EVD_THRESHOLD_FLAG = 0x10,  /* Endpoint attribute: the waiter's threshold decides when it wakes. */
#if DAT_VERSION_MAJOR > 1
  DAT_COMPLETION_LMR_INVALIDATE_FENCE_FLAG = 0x20 /* Kernel interface only. */
#endif
} DAT_COMPLETION_FLAGS;

typedef enum dat_qos {
  DAT_QOS_BEST_EFFORT = 0x0,
  DAT_QOS_HIGH_THROUGHPUT = 0x1,
  DAT_QOS_LOW_LATENCY = 0x2,
  DAT_QOS_ECONOMY = 0x4,
  DAT_QOS_PREMIUM = 0x8
} DAT_QOS;

typedef enum dat_connect_flags {
  DAT_CONNECT_DEFAULT_FLAG = 0x0,
  DAT_CONNECT_MULTIPATH_FLAG = 0x1,
#if DAT_VERSION_MAJOR > 1
  DAT_CONNECT_MULTIPATH_REQUIRED_FLAG = 0x2
#endif
} DAT_CONNECT_FLAGS;

typedef enum dat_service_type {
  DAT_SERVICE_TYPE_RC,
#if DAT_VERSION_MAJOR > 1
  DAT_SERVICE_TYPE_EXTENSION_BASE
#endif
} DAT_SERVICE_TYPE;

#define DAT_WATERMARK_INFINITE ((DAT_COUNT)-1)
#define DAT_HW_DEFAULT DAT_WATERMARK_INFINITE

typedef enum dat_ep_state {
  DAT_EP_STATE_UNCONNECTED,
  DAT_EP_STATE_UNCONFIGURED_UNCONNECTED,
  DAT_EP_STATE_RESERVED,
  DAT_EP_STATE_UNCONFIGURED_RESERVED,
  DAT_EP_STATE_PASSIVE_CONNECTION_PENDING,
  DAT_EP_STATE_UNCONFIGURED_PASSIVE,
  DAT_EP_STATE_ACTIVE_CONNECTION_PENDING,
  DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING,
  DAT_EP_STATE_UNCONFIGURED_TENTATIVE,
  DAT_EP_STATE_CONNECTED,
  DAT_EP_STATE_DISCONNECT_PENDING,
  DAT_EP_STATE_DISCONNECTED,
  DAT_EP_STATE_COMPLETION_PENDING,
#if DAT_VERSION_MAJOR > 1
  DAT_EP_STATE_CONNECTED_SINGLE_PATH,
  DAT_EP_STATE_CONNECTED_MULTI_PATH
#endif
} DAT_EP_STATE;

typedef DAT_UINT64 DAT_EP_PARAM_MASK;
#define DAT_EP_FIELD_IA_HANDLE (UINT64_C(1) << 0)
#define DAT_EP_FIELD_EP_STATE (UINT64_C(1) << 1)

#define DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE (UINT64_C(1) << 12)
#define DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE (UINT64_C(1) << 13)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE (UINT64_C(1) << 14)
#define DAT_EP_FIELD_EP_ATTR_QOS (UINT64_C(1) << 15)
#define DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS (UINT64_C(1) << 16)
#define DAT_EP_FIELD_EP_ATTR_REQUEST_COMPLETION_FLAGS (UINT64_C(1) << 17)
#define DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS (UINT64_C(1) << 18)
#define DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS (UINT64_C(1) << 19)
#define DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV (UINT64_C(1) << 20)
#define DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV (UINT64_C(1) << 21)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN (UINT64_C(1) << 22)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_OUT (UINT64_C(1) << 23)
#define DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW (UINT64_C(1) << 24)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IOV (UINT64_C(1) << 25)
#define DAT_EP_FIELD_EP_ATTR_MAX_RDMA_WRITE_IOV (UINT64_C(1) << 26)
#define DAT_EP_FIELD_EP_ATTR_NUM_TRANSPORT_ATTR (UINT64_C(1) << 27)
#define DAT_EP_FIELD_EP_ATTR_TRANSPORT_SPECIFIC_ATTR (UINT64_C(1) << 28)
#define DAT_EP_FIELD_EP_ATTR_NUM_PROVIDER_ATTR (UINT64_C(1) << 29)
#define DAT_EP_FIELD_EP_ATTR_PROVIDER_SPECIFIC_ATTR (UINT64_C(1) << 30)
#define DAT_EP_FIELD_EP_ATTR_ALL UINT64_C(0x7FFFF000)

/* ---- Shared receive queues ---- */

#define DAT_SRQ_LW_DEFAULT 0 /* Never fires. */

typedef struct dat_srq_attr {
  DAT_COUNT max_recv_dtos;
  DAT_COUNT max_recv_iov;
  DAT_COUNT low_watermark;
} DAT_SRQ_ATTR;

typedef enum dat_srq_param_mask {
  DAT_SRQ_FIELD_IA_HANDLE = 0x1,
  DAT_SRQ_FIELD_SRQ_STATE = 0x2,
  DAT_SRQ_FIELD_PZ_HANDLE = 0x4,
  DAT_SRQ_FIELD_MAX_RECV_DTO = 0x8,
  DAT_SRQ_FIELD_MAX_RECV_IOV = 0x10,
  DAT_SRQ_FIELD_LOW_WATERMARK = 0x20,
  DAT_SRQ_FIELD_AVAILABLE_DTO_COUNT = 0x40,
  DAT_SRQ_FIELD_OUTSTANDING_DTO_COUNT = 0x80,
  DAT_SRQ_FIELD_ALL = 0xFF
} DAT_SRQ_PARAM_MASK;

/* ---- Service points and connection requests ---- */

/* Who supplies the endpoint for each request. */
typedef enum dat_psp_flags { DAT_PSP_CONSUMER_FLAG = 0, DAT_PSP_PROVIDER_FLAG = 1 } DAT_PSP_FLAGS;

typedef struct dat_psp_param {
  DAT_IA_HANDLE ia_handle;
  DAT_CONN_QUAL conn_qual;
  DAT_EVD_HANDLE evd_handle;
  DAT_PSP_FLAGS psp_flags;
} DAT_PSP_PARAM;

typedef enum dat_psp_param_mask {
  DAT_PSP_FIELD_IA_HANDLE = 0x1,
  DAT_PSP_FIELD_CONN_QUAL = 0x2,
  DAT_PSP_FIELD_EVD_HANDLE = 0x4,
  DAT_PSP_FIELD_PSP_FLAGS = 0x8,
  DAT_PSP_FIELD_ALL = 0xF
} DAT_PSP_PARAM_MASK;

typedef struct dat_rsp_param {
  DAT_IA_HANDLE ia_handle;
  DAT_CONN_QUAL conn_qual;
  DAT_EVD_HANDLE evd_handle;
  DAT_EP_HANDLE ep_handle;
} DAT_RSP_PARAM;

typedef enum dat_rsp_param_mask {
  DAT_RSP_FIELD_IA_HANDLE = 0x1,
  DAT_RSP_FIELD_CONN_QUAL = 0x2,
  DAT_RSP_FIELD_EVD_HANDLE = 0x4,
  DAT_RSP_FIELD_EP_HANDLE = 0x8,
  DAT_RSP_FIELD_ALL = 0xF
} DAT_RSP_PARAM_MASK;

/* The pointers are good until the request is accepted, rejected or handed off. */
typedef struct dat_cr_param {
  DAT_IA_ADDRESS_PTR remote_ia_address_ptr;
  DAT_PORT_QUAL remote_port_qual;
  DAT_COUNT private_data_size;
  DAT_PVOID private_data;
  DAT_EP_HANDLE local_ep_handle; /* Null unless the service point supplied the endpoint. */
} DAT_CR_PARAM;

typedef enum dat_cr_param_mask {
  DAT_CR_FIELD_REMOTE_IA_ADDRESS_PTR = 0x1,
  DAT_CR_FIELD_REMOTE_PORT_QUAL = 0x2,
  DAT_CR_FIELD_PRIVATE_DATA_SIZE = 0x4,
  DAT_CR_FIELD_PRIVATE_DATA = 0x8,
  DAT_CR_FIELD_LOCAL_EP_HANDLE = 0x10,
  DAT_CR_FIELD_ALL = 0x1F
} DAT_CR_PARAM_MASK;

/* ---- Events ---- */

/* Each group fills the member of DAT_EVENT_DATA named above it. */
typedef enum dat_event_number {
  /* dto_completion_event_data */
  DAT_DTO_COMPLETION_EVENT = 0x1,
  /* rmr_completion_event_data */
  DAT_RMR_BIND_COMPLETION_EVENT = 0x1001,
  /* cr_arrival_event_data */
  DAT_CONNECTION_REQUEST_EVENT = 0x2001,
  /* connect_event_data */
  DAT_CONNECTION_EVENT_ESTABLISHED = 0x4001,
  DAT_CONNECTION_EVENT_PEER_REJECTED,     /* The remote program said no. */
  DAT_CONNECTION_EVENT_NON_PEER_REJECTED, /* Nobody listens, or the backlog is full. */
  DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR,
  DAT_CONNECTION_EVENT_DISCONNECTED,
  DAT_CONNECTION_EVENT_BROKEN,
  DAT_CONNECTION_EVENT_TIMED_OUT,
  DAT_CONNECTION_EVENT_UNREACHABLE,
  /* asynch_error_event_data */
  DAT_ASYNC_ERROR_EVD_OVERFLOW = 0x8001,
  DAT_ASYNC_ERROR_IA_CATASTROPHIC,
  DAT_ASYNC_ERROR_EP_BROKEN,
  DAT_ASYNC_ERROR_TIMED_OUT,
  DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
#if DAT_VERSION_MAJOR > 1
  DAT_HA_DOWN_TO_1 = 0x8101,
  DAT_HA_UP_TO_MULTI_PATH,
#endif
  /* software_event_data */
  DAT_SOFTWARE_EVENT = 0x10001,
#if DAT_VERSION_MAJOR > 1
  /* From here on, event_extension_data is filled too. */
  DAT_EXTENSION_EVENT = 0x20000,
  DAT_IB_EXTENSION_RANGE_BASE = 0x40000,
  DAT_IW_EXTENSION_RANGE_BASE = 0x80000
#endif
} DAT_EVENT_NUMBER;

typedef enum dat_dto_completion_status {
  DAT_DTO_SUCCESS,
  DAT_DTO_ERR_FLUSHED,      /* The connection ended first. */
  DAT_DTO_ERR_LOCAL_LENGTH, /* The message was larger than the receive. */
  DAT_DTO_ERR_LOCAL_EP,
  DAT_DTO_ERR_LOCAL_PROTECTION, /* A local segment had a bad key, range or right. */
  DAT_DTO_ERR_BAD_RESPONSE,
  DAT_DTO_ERR_REMOTE_ACCESS, /* The remote segment had a bad key, range or right. */
  DAT_DTO_ERR_REMOTE_RESPONDER,
  DAT_DTO_ERR_TRANSPORT, /* The peer stopped answering. */
  DAT_DTO_ERR_RECEIVER_NOT_READY,
  DAT_DTO_ERR_PARTIAL_PACKET,
  DAT_RMR_OPERATION_FAILED,
#if DAT_VERSION_MAJOR > 1
  DAT_DTO_ERR_LOCAL_MM_ERROR /* Kernel interface only. */
#endif
} DAT_DTO_COMPLETION_STATUS;
#define DAT_RMR_BIND_COMPLETION_STATUS DAT_DTO_COMPLETION_STATUS

typedef struct dat_rmr_bind_completion_event_data {
  DAT_RMR_HANDLE rmr_handle;
  DAT_RMR_COOKIE user_cookie;
  DAT_RMR_BIND_COMPLETION_STATUS status;
} DAT_RMR_BIND_COMPLETION_EVENT_DATA;

/* Only the connecting side gets private data. It is good until the endpoint is reset or freed. */
typedef struct dat_connection_event_data {
  DAT_EP_HANDLE ep_handle;
  DAT_COUNT private_data_size;
  DAT_PVOID private_data;
} DAT_CONNECTION_EVENT_DATA;

/* The type of the object concerned says which of the enumerations below the reason is from. */
typedef struct dat_asynch_error_event_data {
  DAT_HANDLE dat_handle;
  DAT_COUNT reason;
} DAT_ASYNCH_ERROR_EVENT_DATA;

typedef enum ia_async_error_reason { DAT_IA_CATASTROPHIC_ERROR, DAT_IA_OTHER_ERROR } DAT_IA_ASYNC_ERROR_REASON;
typedef enum pz_async_error_reason { DAT_PZ_OTHER_ERROR } DAT_PZ_ASYNC_ERROR_REASON;
typedef enum lmr_async_error_reason { DAT_LMR_OTHER_ERROR } DAT_LMR_ASYNC_ERROR_REASON;
typedef enum rmr_async_error_reason { DAT_RMR_OTHER_ERROR } DAT_RMR_ASYNC_ERROR_REASON;
typedef enum evd_async_error_reason { DAT_EVD_OVERFLOW_ERROR, DAT_EVD_OTHER_ERROR } DAT_EVD_ASYNC_ERROR_REASON;
typedef enum ep_async_error_reason {
  DAT_EP_TRANSFER_TO_ERROR,
  DAT_EP_OTHER_ERROR,
  DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT
} DAT_EP_ASYNC_ERROR_REASON;
typedef enum srq_async_error_reason {
  DAT_SRQ_TRANSFER_TO_ERROR,
  DAT_SRQ_OTHER_ERROR,
  DAT_SRQ_LOW_WATERMARK_EVENT
} DAT_SRQ_ASYNC_ERROR_REASON;

typedef struct dat_software_event_data {
  DAT_PVOID pointer;
} DAT_SOFTWARE_EVENT_DATA;

/* ---- Event dispatchers and notification objects ---- */

/* The streams that may feed an EVD. */
typedef enum dat_evd_flags {
  DAT_EVD_SOFTWARE_FLAG = 0x001,
  DAT_EVD_CR_FLAG = 0x010,
  DAT_EVD_DTO_FLAG = 0x020,
  DAT_EVD_CONNECTION_FLAG = 0x040,
  DAT_EVD_RMR_BIND_FLAG = 0x080,
  DAT_EVD_ASYNC_FLAG = 0x100,
  DAT_EVD_DEFAULT_FLAG = 0x1F0, /* All but software events. */
#if DAT_VERSION_MAJOR > 1
  DAT_EVD_EXTENSION_BASE = 0x200
#endif
} DAT_EVD_FLAGS;

/* A state is the union of one value from each group. */
typedef enum dat_evd_state {
  DAT_EVD_STATE_ENABLED = 0x01,
  DAT_EVD_STATE_DISABLED = 0x02,

  DAT_EVD_STATE_WAITABLE = 0x04,
  DAT_EVD_STATE_UNWAITABLE = 0x08,

  DAT_EVD_STATE_CONFIG_NOTIFY = 0x10,
  DAT_EVD_STATE_CONFIG_SOLICITED = 0x20,
  DAT_EVD_STATE_CONFIG_THRESHOLD = 0x30
} DAT_EVD_STATE;

typedef struct dat_evd_param {
  DAT_IA_HANDLE ia_handle;
  DAT_COUNT evd_qlen;
  DAT_EVD_STATE evd_state;
  DAT_CNO_HANDLE cno_handle;
  DAT_EVD_FLAGS evd_flags;
} DAT_EVD_PARAM;

typedef enum dat_evd_param_mask {
  DAT_EVD_FIELD_IA_HANDLE = 0x1,
  DAT_EVD_FIELD_EVD_QLEN = 0x2,
  DAT_EVD_FIELD_EVD_STATE = 0x4,
  DAT_EVD_FIELD_CNO = 0x8,
  DAT_EVD_FIELD_EVD_FLAGS = 0x10,
  DAT_EVD_FIELD_ALL = 0x1F
} DAT_EVD_PARAM_MASK;

/* Given to dat_ia_open: make no async EVD, as another open of this adapter has one. */
#define DAT_EVD_ASYNC_EXISTS ((DAT_EVD_HANDLE)1)
/* What dat_ia_query then reports as the async EVD. */
#define DAT_EVD_OUT_OF_SCOPE ((DAT_EVD_HANDLE)2)

typedef void (*DAT_AGENT_FUNC)(DAT_PVOID instance_data, DAT_EVD_HANDLE evd);

/* A function to call when a CNO is triggered. It may run on a thread of the provider. */
typedef struct dat_os_wait_proxy_agent {
  DAT_PVOID instance_data;
  DAT_AGENT_FUNC proxy_agent_func;
} DAT_OS_WAIT_PROXY_AGENT;

#ifdef __cplusplus
#define DAT_OS_WAIT_PROXY_AGENT_NULL (DAT_OS_WAIT_PROXY_AGENT())
#else
#define DAT_OS_WAIT_PROXY_AGENT_NULL ((DAT_OS_WAIT_PROXY_AGENT){NULL, NULL})
#endif

/* ---- Adapters ---- */

/* An entry of the registry. */
typedef struct dat_provider_info {
  char ia_name[DAT_NAME_MAX_LENGTH];
  DAT_UINT32 dapl_version_major;
  DAT_UINT32 dapl_version_minor;
  DAT_BOOLEAN is_thread_safe;
} DAT_PROVIDER_INFO;

typedef DAT_UINT64 DAT_IA_ATTR_MASK;
#define DAT_IA_FIELD_IA_ADAPTER_NAME (UINT64_C(1) << 0)
#define DAT_IA_FIELD_IA_VENDOR_NAME (UINT64_C(1) << 1)
#define DAT_IA_FIELD_IA_HARDWARE_MAJOR_VERSION (UINT64_C(1) << 2)
#define DAT_IA_FIELD_IA_HARDWARE_MINOR_VERSION (UINT64_C(1) << 3)
#define DAT_IA_FIELD_IA_FIRMWARE_MAJOR_VERSION (UINT64_C(1) << 4)
#define DAT_IA_FIELD_IA_FIRMWARE_MINOR_VERSION (UINT64_C(1) << 5)
#define DAT_IA_FIELD_IA_ADDRESS_PTR (UINT64_C(1) << 6)
#define DAT_IA_FIELD_IA_MAX_EPS (UINT64_C(1) << 7)
#define DAT_IA_FIELD_IA_MAX_DTO_PER_EP (UINT64_C(1) << 8)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_IN (UINT64_C(1) << 9)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_OUT (UINT64_C(1) << 10)
#define DAT_IA_FIELD_IA_MAX_EVDS (UINT64_C(1) << 11)
#define DAT_IA_FIELD_IA_MAX_EVD_QLEN (UINT64_C(1) << 12)
#define DAT_IA_FIELD_IA_MAX_IOV_SEGMENTS_PER_DTO (UINT64_C(1) << 13)
#define DAT_IA_FIELD_IA_MAX_LMRS (UINT64_C(1) << 14)
#define DAT_IA_FIELD_IA_MAX_LMR_BLOCK_SIZE (UINT64_C(1) << 15)
#define DAT_IA_FIELD_IA_MAX_LMR_VIRTUAL_ADDRESS (UINT64_C(1) << 16)
#define DAT_IA_FIELD_IA_MAX_PZS (UINT64_C(1) << 17)
#define DAT_IA_FIELD_IA_MAX_MESSAGE_SIZE (UINT64_C(1) << 18)
#define DAT_IA_FIELD_IA_MAX_RDMA_SIZE (UINT64_C(1) << 19)
#define DAT_IA_FIELD_IA_MAX_RMRS (UINT64_C(1) << 20)
#define DAT_IA_FIELD_IA_MAX_RMR_TARGET_ADDRESS (UINT64_C(1) << 21)
#define DAT_IA_FIELD_IA_MAX_SRQS (UINT64_C(1) << 22)
#define DAT_IA_FIELD_IA_MAX_EP_PER_SRQ (UINT64_C(1) << 23)
#define DAT_IA_FIELD_IA_MAX_RECV_PER_SRQ (UINT64_C(1) << 24)
#define DAT_IA_FIELD_IA_MAX_IOV_SEGMENTS_PER_RDMA_READ (UINT64_C(1) << 25)
#define DAT_IA_FIELD_IA_MAX_IOV_SEGMENTS_PER_RDMA_WRITE (UINT64_C(1) << 26)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_IN (UINT64_C(1) << 27)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_OUT (UINT64_C(1) << 28)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_IN_GUARANTEED (UINT64_C(1) << 29)
#define DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_OUT_GUARANTEED (UINT64_C(1) << 30)
#define DAT_IA_FIELD_NONE UINT64_C(0)

/* What becomes of a segment list once a post has returned: it is the consumer's again, or the provider keeps it
 * until the completion, unchanged or not. */
typedef enum dat_iov_ownership { DAT_IOV_CONSUMER, DAT_IOV_PROVIDER_NOMOD, DAT_IOV_PROVIDER_MOD } DAT_IOV_OWNERSHIP;

typedef enum dat_ep_creator_for_psp {
  DAT_PSP_CREATES_EP_NEVER,
  DAT_PSP_CREATES_EP_IFASKED,
  DAT_PSP_CREATES_EP_ALWAYS
} DAT_EP_CREATOR_FOR_PSP;

typedef enum dat_pz_support { DAT_PZ_UNIQUE, DAT_PZ_SHAREABLE } DAT_PZ_SUPPORT;

typedef DAT_UINT64 DAT_PROVIDER_ATTR_MASK;
#define DAT_PROVIDER_FIELD_PROVIDER_NAME (UINT64_C(1) << 0)
#define DAT_PROVIDER_FIELD_PROVIDER_VERSION_MAJOR (UINT64_C(1) << 1)
#define DAT_PROVIDER_FIELD_PROVIDER_VERSION_MINOR (UINT64_C(1) << 2)
#define DAT_PROVIDER_FIELD_DAPL_VERSION_MAJOR (UINT64_C(1) << 3)
#define DAT_PROVIDER_FIELD_DAPL_VERSION_MINOR (UINT64_C(1) << 4)
#define DAT_PROVIDER_FIELD_LMR_MEM_TYPE_SUPPORTED (UINT64_C(1) << 5)
#define DAT_PROVIDER_FIELD_IOV_OWNERSHIP (UINT64_C(1) << 6)
#define DAT_PROVIDER_FIELD_DAT_QOS_SUPPORTED (UINT64_C(1) << 7)
#define DAT_PROVIDER_FIELD_COMPLETION_FLAGS_SUPPORTED (UINT64_C(1) << 8)
#define DAT_PROVIDER_FIELD_IS_THREAD_SAFE (UINT64_C(1) << 9)
#define DAT_PROVIDER_FIELD_MAX_PRIVATE_DATA_SIZE (UINT64_C(1) << 10)
#define DAT_PROVIDER_FIELD_SUPPORTS_MULTIPATH (UINT64_C(1) << 11)
#define DAT_PROVIDER_FIELD_EP_CREATOR (UINT64_C(1) << 12)
#define DAT_PROVIDER_FIELD_PZ_SUPPORT (UINT64_C(1) << 13)
#define DAT_PROVIDER_FIELD_OPTIMAL_BUFFER_ALIGNMENT (UINT64_C(1) << 14)
#define DAT_PROVIDER_FIELD_EVD_STREAM_MERGING_SUPPORTED (UINT64_C(1) << 15)
#define DAT_PROVIDER_FIELD_SRQ_SUPPORTED (UINT64_C(1) << 16)
#define DAT_PROVIDER_FIELD_SRQ_WATERMARKS_SUPPORTED (UINT64_C(1) << 17)
#define DAT_PROVIDER_FIELD_SRQ_EP_PZ_DIFFERENCE_SUPPORTED (UINT64_C(1) << 18)
#define DAT_PROVIDER_FIELD_SRQ_INFO_SUPPORTED (UINT64_C(1) << 19)
#define DAT_PROVIDER_FIELD_EP_RECV_INFO_SUPPORTED (UINT64_C(1) << 20)
#define DAT_PROVIDER_FIELD_LMR_SYNC_REQ (UINT64_C(1) << 21)
#define DAT_PROVIDER_FIELD_DTO_ASYNC_RETURN_GUARANTEED (UINT64_C(1) << 22)
#define DAT_PROVIDER_FIELD_RDMA_WRITE_FOR_RDMA_READ_REQ (UINT64_C(1) << 23)
#define DAT_PROVIDER_FIELD_NONE UINT64_C(0)

/* ---- Other spellings ---- */

#define DAT_DTO_FAILURE DAT_DTO_ERR_FLUSHED
#define DAT_DTO_LENGTH_ERROR DAT_DTO_ERR_LOCAL_LENGTH
#define DAT_EP_STATE_ERROR DAT_EP_STATE_DISCONNECTED
#define DAT_IA_ALL DAT_IA_FIELD_ALL
#define DAT_IA_FIELD_IA_MAX_DTO_PER_OP DAT_IA_FIELD_IA_MAX_RDMA_READ_PER_EP_IN
#define DAT_IA_FIELD_IA_MAX_MTU_SIZE DAT_IA_FIELD_IA_MAX_MESSAGE_SIZE
#define DAT_RMR_BIND_FAILURE DAT_DTO_ERR_FLUSHED
#define DAT_RMR_BIND_SUCCESS DAT_DTO_SUCCESS
#define max_mtu_size max_message_size
#define max_rdma_read_per_ep max_rdma_read_per_ep_in

#ifdef __cplusplus
}
#endif

#endif
