/* The calls that are written alike in DAT 1.2 and 2.0. Each version's udat.h includes this, and has the others.
 *
 * These rules hold throughout, and are not repeated:
 *  - Any call may be made from any thread.
 *  - A null, freed or wrong-type handle gives DAT_INVALID_HANDLE, a bad argument DAT_INVALID_PARAMETER, exhaustion
 *    DAT_INSUFFICIENT_RESOURCES, and a feature that the adapter lacks DAT_MODEL_NOT_SUPPORTED.
 *  - A call that fails changes nothing.
 *  - A query fills at least the fields that its mask names.
 *  - Addresses, private data, attributes and segment lists are copied before the call returns. */
#ifndef _DAT_COMMON_CALLS_H_
#define _DAT_COMMON_CALLS_H_

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Adapters ---- */

/* Fills up to `capacity` of the structures that `list` points to, usable adapters first, and sets *count to how many.
 * With a capacity of 0 or a null list it gives DAT_INVALID_PARAMETER and sets *count to the number there are. If
 * DAT_OVERRIDE names a file that cannot be read, it gives DAT_INTERNAL_ERROR. */
DAT_RETURN dat_registry_list_providers(DAT_COUNT capacity, DAT_COUNT* count, DAT_PROVIDER_INFO* list[]);

/* Opens the adapter `name`, loading its provider if need be. Set *async_evd to DAT_HANDLE_NULL beforehand to get a new
 * EVD for asynchronous errors there. Gives DAT_PROVIDER_NOT_FOUND unless an entry has this name and major version,
 * at least this minor version, thread safety if that is asked for, and a library that loads. */
DAT_RETURN dat_ia_openv(const DAT_NAME_PTR name, DAT_COUNT async_evd_length, DAT_EVD_HANDLE* async_evd,
                        DAT_IA_HANDLE* ia, DAT_UINT32 major, DAT_UINT32 minor, DAT_BOOLEAN thread_safe);
#define dat_ia_open(name, async_evd_length, async_evd, ia) \
  dat_ia_openv((name), (async_evd_length), (async_evd), (ia), DAT_VERSION_MAJOR, DAT_VERSION_MINOR, DAT_THREADSAFE)

/* Reports the adapter's and the provider's limits. `async_evd` may be null, and so may a structure whose mask is 0. */
DAT_RETURN dat_ia_query(DAT_IA_HANDLE ia, DAT_EVD_HANDLE* async_evd, DAT_IA_ATTR_MASK ia_mask, DAT_IA_ATTR* ia_attr,
                        DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR* provider_attr);

/* A graceful close gives DAT_INVALID_STATE while any object but the async EVD remains. An abrupt one destroys them
 * all; threads in dat_evd_wait get DAT_ABORT. */
DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags);

/* ---- Any handle ---- */

/* Attaches one value of the consumer's to an object. */
DAT_RETURN dat_set_consumer_context(DAT_HANDLE handle, DAT_CONTEXT context);

/* Reads that value back; it is zero until set. */
DAT_RETURN dat_get_consumer_context(DAT_HANDLE handle, DAT_CONTEXT* context);

/* Says what kind of object a handle names. */
DAT_RETURN dat_get_handle_type(DAT_HANDLE handle, DAT_HANDLE_TYPE* type);

/* Names the type and subtype of a status, in static strings; `subtype` may be null. A part that is not known gives
 * DAT_INVALID_PARAMETER, and still a printable string. */
DAT_RETURN dat_strerror(DAT_RETURN status, const char** type, const char** subtype);

/* ---- Protection zones ---- */

/* An endpoint can reach only the memory of its own zone. */
DAT_RETURN dat_pz_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE* pz);

/* Reports the zone's adapter. */
DAT_RETURN dat_pz_query(DAT_PZ_HANDLE pz, DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM* param);

/* Gives DAT_INVALID_STATE while an endpoint, region, window or shared receive queue is in the zone. */
DAT_RETURN dat_pz_free(DAT_PZ_HANDLE pz);

/* ---- Memory regions ---- */

/* Reports what dat_lmr_create was given and returned. */
DAT_RETURN dat_lmr_query(DAT_LMR_HANDLE lmr, DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM* param);

/* Deregisters the region and kills its keys. Gives DAT_INVALID_STATE while a window is bound to it. The manual says
 * when it may be called from a malloc or munmap hook. */
DAT_RETURN dat_lmr_free(DAT_LMR_HANDLE lmr);

/* Makes local stores to the segments visible to a peer's RDMA reads. Needed only if lmr_sync_req is set. */
DAT_RETURN dat_lmr_sync_rdma_read(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET* segments, DAT_VLEN segment_count);

/* Makes a peer's RDMA writes to the segments visible locally. Needed only if lmr_sync_req is set. */
DAT_RETURN dat_lmr_sync_rdma_write(DAT_IA_HANDLE ia, const DAT_LMR_TRIPLET* segments, DAT_VLEN segment_count);

/* ---- Memory windows ---- */

/* Makes an unbound window that the peer of any endpoint in the zone can use. */
DAT_RETURN dat_rmr_create(DAT_PZ_HANDLE pz, DAT_RMR_HANDLE* rmr);

/* Reports the window's current binding. */
DAT_RETURN dat_rmr_query(DAT_RMR_HANDLE rmr, DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM* param);

/* Destroys the window, bound or not, and kills its key. */
DAT_RETURN dat_rmr_free(DAT_RMR_HANDLE rmr);

/* ---- Event dispatchers ---- */

/* Makes a queue for at least `length` events of the streams in `flags`. `cno` may be null. An overflow is reported on
 * the async EVD. */
DAT_RETURN dat_evd_create(DAT_IA_HANDLE ia, DAT_COUNT length, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags,
                          DAT_EVD_HANDLE* evd);

/* Takes the oldest event without blocking, or gives DAT_QUEUE_EMPTY. */
DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT* event);

/* Waits until `threshold` events are queued, takes the oldest, and sets *remaining to the number left. Else it takes
 * none and gives DAT_TIMEOUT_EXPIRED, DAT_INTERRUPTED_CALL or DAT_ABORT. While one thread is blocked here, other waits
 * and dequeues give DAT_INVALID_STATE. Unsignalled and solicited streams allow only a threshold of 1. */
DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT* event,
                        DAT_COUNT* remaining);

/* Queues a copy of a DAT_SOFTWARE_EVENT, or gives DAT_QUEUE_FULL. */
DAT_RETURN dat_evd_post_se(DAT_EVD_HANDLE evd, const DAT_EVENT* event);

/* Changes the length and loses no event. Gives DAT_INVALID_STATE if those queued would not fit. */
DAT_RETURN dat_evd_resize(DAT_EVD_HANDLE evd, DAT_COUNT length);

/* Attaches the EVD to another CNO, or with a null handle to none. */
DAT_RETURN dat_evd_modify_cno(DAT_EVD_HANDLE evd, DAT_CNO_HANDLE cno);

/* Lets events trigger the CNO, as they do on a new EVD. */
DAT_RETURN dat_evd_enable(DAT_EVD_HANDLE evd);

/* Keeps events from triggering the CNO. They are still queued. */
DAT_RETURN dat_evd_disable(DAT_EVD_HANDLE evd);

/* Makes the current wait, and later ones, give DAT_INVALID_STATE. Dequeues and the CNO still work. */
DAT_RETURN dat_evd_set_unwaitable(DAT_EVD_HANDLE evd);

/* Allows waits again. */
DAT_RETURN dat_evd_clear_unwaitable(DAT_EVD_HANDLE evd);

/* Reports the EVD's actual length, state, streams and CNO. */
DAT_RETURN dat_evd_query(DAT_EVD_HANDLE evd, DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM* param);

/* Discards the queued events. Gives DAT_INVALID_STATE while an adapter, endpoint or service point feeds it. */
DAT_RETURN dat_evd_free(DAT_EVD_HANDLE evd);

/* ---- Notification objects ---- */

/* Makes an object that an event on any attached EVD triggers, if that EVD is enabled and has no waiter of its own.
 * The agent, unless it is DAT_OS_WAIT_PROXY_AGENT_NULL, is called at the next trigger and then detached. */
DAT_RETURN dat_cno_create(DAT_IA_HANDLE ia, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE* cno);

/* Sets, replaces or removes the agent. */
DAT_RETURN dat_cno_modify_agent(DAT_CNO_HANDLE cno, DAT_OS_WAIT_PROXY_AGENT agent);

/* Waits for a trigger, or takes one that came earlier. *evd is a hint: drain every attached EVD. A timeout gives
 * DAT_QUEUE_EMPTY. *evd is null then, and when the last EVD is freed or the adapter closed. */
DAT_RETURN dat_cno_wait(DAT_CNO_HANDLE cno, DAT_TIMEOUT timeout, DAT_EVD_HANDLE* evd);

/* Reports the CNO's agent or descriptor. */
DAT_RETURN dat_cno_query(DAT_CNO_HANDLE cno, DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM* param);

/* Gives DAT_INVALID_STATE while an EVD is attached or a thread waits. */
DAT_RETURN dat_cno_free(DAT_CNO_HANDLE cno);

/* ---- Endpoints ---- */

/* Makes an unconnected endpoint. A null `attr` takes the provider's defaults. The zone and the EVDs may be null
 * until a call needs them, which gives DAT_INVALID_STATE if dat_ep_modify has not supplied them. */
DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd, DAT_EVD_HANDLE request_evd,
                         DAT_EVD_HANDLE connect_evd, const DAT_EP_ATTR* attr, DAT_EP_HANDLE* ep);

/* Like dat_ep_create, for an endpoint that takes its receives from `srq`. */
DAT_RETURN dat_ep_create_with_srq(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE recv_evd,
                                  DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connect_evd, DAT_SRQ_HANDLE srq,
                                  const DAT_EP_ATTR* attr, DAT_EP_HANDLE* ep);

/* Reports the endpoint's state, addresses and actual limits. The addresses are good until it is reset or freed. */
DAT_RETURN dat_ep_query(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, DAT_EP_PARAM* param);

/* Changes the zone, EVDs or attributes that `mask` names. Gives DAT_INVALID_STATE after connect or accept. */
DAT_RETURN dat_ep_modify(DAT_EP_HANDLE ep, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM* param);

/* Reports the state, and whether each queue has nothing outstanding. Any pointer may be null. */
DAT_RETURN dat_ep_get_status(DAT_EP_HANDLE ep, DAT_EP_STATE* state, DAT_BOOLEAN* recv_idle, DAT_BOOLEAN* request_idle);

/* Reports how many receives the endpoint holds uncompleted, and how many messages they span. Either pointer may be
 * null, and either value DAT_VALUE_UNKNOWN. */
DAT_RETURN dat_ep_recv_query(DAT_EP_HANDLE ep, DAT_COUNT* held, DAT_COUNT* span);

/* Holding more receives than `soft` raises one async event, and more than `hard` breaks the connection. */
DAT_RETURN dat_ep_set_watermark(DAT_EP_HANDLE ep, DAT_COUNT soft, DAT_COUNT hard);

/* Makes a disconnected endpoint unconnected, ready for reuse. Completions not yet dequeued may be lost. */
DAT_RETURN dat_ep_reset(DAT_EP_HANDLE ep);

/* Ends any connection abruptly and destroys the endpoint. Operations still outstanding complete as flushed. Gives
 * DAT_INVALID_STATE while a service point or a request holds it. */
DAT_RETURN dat_ep_free(DAT_EP_HANDLE ep);

/* ---- Connecting ---- */

/* Starts to connect an unconnected endpoint. One event on its connect EVD gives the outcome; any but ESTABLISHED
 * leaves it disconnected. The private data may be up to the provider's max_private_data_size. */
DAT_RETURN dat_ep_connect(DAT_EP_HANDLE ep, DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout,
                          DAT_COUNT private_data_size, const DAT_PVOID private_data, DAT_QOS qos,
                          DAT_CONNECT_FLAGS flags);

/* Like dat_ep_connect, to the address and qualifier that `connected_ep` connected to. */
DAT_RETURN dat_ep_dup_connect(DAT_EP_HANDLE ep, DAT_EP_HANDLE connected_ep, DAT_TIMEOUT timeout,
                              DAT_COUNT private_data_size, const DAT_PVOID private_data, DAT_QOS qos);

/* Ends a connection, or the attempt at one; each side then gets DISCONNECTED. A graceful call first lets posted
 * requests finish, and an abrupt one flushes them. On a disconnected endpoint it does nothing. */
DAT_RETURN dat_ep_disconnect(DAT_EP_HANDLE ep, DAT_CLOSE_FLAGS flags);

/* ---- Listening ---- */

/* Listens on `qualifier`, or gives DAT_CONN_QUAL_IN_USE. Requests arrive on `evd`, whose length is the backlog. */
DAT_RETURN dat_psp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
                          DAT_PSP_HANDLE* psp);

/* Like dat_psp_create, on a free qualifier that it stores in *qualifier. */
DAT_RETURN dat_psp_create_any(DAT_IA_HANDLE ia, DAT_CONN_QUAL* qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
                              DAT_PSP_HANDLE* psp);

/* Reports what the service point was made with. */
DAT_RETURN dat_psp_query(DAT_PSP_HANDLE psp, DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM* param);

/* Stops listening. Requests already delivered stay valid. */
DAT_RETURN dat_psp_free(DAT_PSP_HANDLE psp);

/* Listens for one request, reserving the unconnected `ep` for it. With a null `ep` the provider makes one. */
DAT_RETURN dat_rsp_create(DAT_IA_HANDLE ia, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE ep, DAT_EVD_HANDLE evd,
                          DAT_RSP_HANDLE* rsp);

/* Reports what the service point was made with. */
DAT_RETURN dat_rsp_query(DAT_RSP_HANDLE rsp, DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM* param);

/* Stops listening. If no request came, the endpoint is unconnected again. */
DAT_RETURN dat_rsp_free(DAT_RSP_HANDLE rsp);

/* Reports who asks to connect, and their private data. */
DAT_RETURN dat_cr_query(DAT_CR_HANDLE cr, DAT_CR_PARAM_MASK mask, DAT_CR_PARAM* param);

/* Accepts on an unconnected `ep`, or with a null one on the endpoint that came with the request. Success destroys the
 * request; ESTABLISHED or ACCEPT_COMPLETION_ERROR follows on the endpoint's connect EVD. */
DAT_RETURN dat_cr_accept(DAT_CR_HANDLE cr, DAT_EP_HANDLE ep, DAT_COUNT private_data_size, const DAT_PVOID private_data);

/* Destroys the request and delivers it anew to the service point on `qualifier` of the same adapter. */
DAT_RETURN dat_cr_handoff(DAT_CR_HANDLE cr, DAT_CONN_QUAL qualifier);

/* ---- Transfers ----
 *
 * A post that succeeds completes exactly once, in order within its queue, with its cookie; until then its memory is the
 * provider's. There may be no segments. A receive can be posted in any state, and a request only when connected or
 * disconnected. On a disconnected endpoint either is flushed. A full queue gives DAT_INSUFFICIENT_RESOURCES. */

/* Offers the segments, filled in order, to one incoming message. */
DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT segment_count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                            DAT_COMPLETION_FLAGS flags);

/* Sends the segments as one message into the peer's next receive. It never overtakes an earlier RDMA write. */
DAT_RETURN dat_ep_post_send(DAT_EP_HANDLE ep, DAT_COUNT segment_count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                            DAT_COMPLETION_FLAGS flags);

/* Copies the segments to the start of `remote`. The peer gets no event. */
DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT segment_count, DAT_LMR_TRIPLET* segments,
                                  DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags);

/* Copies from `remote` into the segments. The peer gets no event. */
DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT segment_count, DAT_LMR_TRIPLET* segments,
                                 DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags);

/* ---- Shared receive queues ---- */

/* Makes a pool of receives for the endpoints of dat_ep_create_with_srq. */
DAT_RETURN dat_srq_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR* attr, DAT_SRQ_HANDLE* srq);

/* Adds a receive. It completes on the receive EVD of whichever endpoint takes it, in no set order. */
DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT segment_count, DAT_LMR_TRIPLET* segments,
                             DAT_DTO_COOKIE cookie);

/* Changes how many receives fit. Gives DAT_INVALID_STATE for fewer than are outstanding or than the low watermark. */
DAT_RETURN dat_srq_resize(DAT_SRQ_HANDLE srq, DAT_COUNT max_recv_dtos);

/* Raises one async event when fewer receives than this are available, which may be at once. */
DAT_RETURN dat_srq_set_lw(DAT_SRQ_HANDLE srq, DAT_COUNT low_watermark);

/* Reports the queue's actual limits and how full it is. */
DAT_RETURN dat_srq_query(DAT_SRQ_HANDLE srq, DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM* param);

/* Gives DAT_INVALID_STATE while an endpoint uses the queue. Receives left in it do not complete. */
DAT_RETURN dat_srq_free(DAT_SRQ_HANDLE srq);

#ifdef __cplusplus
}
#endif

#endif
