/* Preloaded into a program, this spoils the data of one kind of operation, to show that the program notices.
 * DAPPLE_SPOIL names the kind: receive, write, read, atomic, immediate, lose (the third datagram that each process
 * sends), or refusal (dat_pz_free hides that it has refused). */
#define _GNU_SOURCE
#include <dat2/dat_ib_extensions.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { kCookies = 1024 };
static DAT_LMR_TRIPLET receives[kCookies];

static int spoils(const char* kind) {
  const char* wanted = getenv("DAPPLE_SPOIL");
  return wanted != NULL && strcmp(wanted, kind) == 0;
}

/* Short messages may be the program's own protocol. */
static void spoil(const DAT_LMR_TRIPLET* segment) {
  if (segment->segment_length > 16) ((char*)segment->virtual_address)[segment->segment_length - 2] += 1;
}

static void note_receive(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie) {
  receives[cookie.as_64 % kCookies] = count == 1 ? *segments : (DAT_LMR_TRIPLET){0, 0, 0};
}

static DAT_RETURN spoil_receive(DAT_RETURN status, const DAT_EVENT* event) {
  const DAT_DTO_COMPLETION_EVENT_DATA* completion = &event->event_data.dto_completion_event_data;
  const int is_completion = status == DAT_SUCCESS && (event->event_number == DAT_DTO_COMPLETION_EVENT ||
                                                      (int)event->event_number == DAT_IB_DTO_EVENT);
  if (is_completion && (completion->operation == DAT_DTO_RECEIVE || (int)completion->operation == DAT_IB_DTO_RECV_UD) &&
      spoils("receive")) {
    spoil(&receives[completion->user_cookie.as_64 % kCookies]);
  }
  return status;
}

DAT_RETURN dat_ep_post_recv(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                            DAT_COMPLETION_FLAGS flags) {
  note_receive(count, segments, cookie);
  return REAL(dat_ep_post_recv)(ep, count, segments, cookie, flags);
}

DAT_RETURN dat_srq_post_recv(DAT_SRQ_HANDLE srq, DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie) {
  note_receive(count, segments, cookie);
  return REAL(dat_srq_post_recv)(srq, count, segments, cookie);
}

DAT_RETURN dat_evd_dequeue(DAT_EVD_HANDLE evd, DAT_EVENT* event) {
  return spoil_receive(REAL(dat_evd_dequeue)(evd, event), event);
}

DAT_RETURN dat_evd_wait(DAT_EVD_HANDLE evd, DAT_TIMEOUT limit, DAT_COUNT threshold, DAT_EVENT* event, DAT_COUNT* more) {
  return spoil_receive(REAL(dat_evd_wait)(evd, limit, threshold, event, more), event);
}

DAT_RETURN dat_ep_post_rdma_write(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                  const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags) {
  if (spoils("write")) spoil(segments);
  return REAL(dat_ep_post_rdma_write)(ep, count, segments, cookie, remote, flags);
}

DAT_RETURN dat_ep_post_rdma_read(DAT_EP_HANDLE ep, DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                 const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags) {
  DAT_RMR_TRIPLET source = *remote;
  if (spoils("read")) source.segment_length = --segments->segment_length;
  return REAL(dat_ep_post_rdma_read)(ep, count, segments, cookie, &source, flags);
}

DAT_RETURN dat_pz_free(DAT_PZ_HANDLE zone) {
  const DAT_RETURN status = REAL(dat_pz_free)(zone);
  return spoils("refusal") ? DAT_SUCCESS : status;
}

/* Every argument of an extension is a word, and none has more than seven. */
DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP operation, ...) {
  static int datagrams;
  DAT_IB_ADDR_HANDLE nowhere;
  DAT_UINT64 words[7];
  va_list arguments;
  va_start(arguments, operation);
  for (int i = 0; i < 7; ++i) words[i] = va_arg(arguments, DAT_UINT64);
  va_end(arguments);
  if (operation == DAT_IB_FETCH_AND_ADD_OP && spoils("atomic")) ++words[0];
  if (operation == DAT_IB_RDMA_WRITE_IMMED_OP && spoils("immediate")) --((DAT_LMR_TRIPLET*)words[1])->segment_length;
  if (operation == DAT_IB_UD_SEND_OP && spoils("lose") && ++datagrams == 3) {
    nowhere = *(DAT_IB_ADDR_HANDLE*)words[2];
    nowhere.qpn += 1000;
    words[2] = (DAT_UINT64)&nowhere;
  }
  return REAL(dat_extension_op)(handle, operation, words[0], words[1], words[2], words[3], words[4], words[5],
                                words[6]);
}
