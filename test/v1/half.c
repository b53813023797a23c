/* One end of a connection, built once for each version of DAT as a library of its own, as an MPI's plug-ins are. */
#ifdef DAPPLE_TEST_V1
#include <dat/udat.h>
#else
#include <dat2/udat.h>
#endif

#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (void)(fprintf(stderr, "DAT %d: not so: %s\n", DAT_VERSION_MAJOR, #condition), exit(1)))
#define CALL(call) REQUIRE((call) == DAT_SUCCESS)

enum { kSize = 100, kPatience = 60000000 };

static DAT_IA_HANDLE ia;
static DAT_EVD_HANDLE connections;
static DAT_EVD_HANDLE completions;
static DAT_EP_HANDLE ep;
static DAT_LMR_TRIPLET inbox;
static char memory[2 * kSize];

/* It polls, since that is where the two versions differ most. */
static DAT_EVENT next_event(DAT_EVD_HANDLE evd) {
  struct {
    DAT_EVENT event;
    char after[128];
  } place;
  DAT_RETURN result;
  memset(&place, 'x', sizeof place);
  while (DAT_GET_TYPE(result = dat_evd_dequeue(evd, &place.event)) == DAT_QUEUE_EMPTY) continue;
  CALL(result);
  for (size_t i = 0; i < sizeof place.after; ++i) REQUIRE(place.after[i] == 'x');
  return place.event;
}

void print_list(void) {
  DAT_PROVIDER_INFO infos[8];
  DAT_PROVIDER_INFO* list[8];
  DAT_COUNT count = 0;
  for (int i = 0; i < 8; ++i) list[i] = &infos[i];
  CALL(dat_registry_list_providers(8, &count, list));
  for (int i = 0; i < count; ++i)
    printf("%s %u.%u\n", infos[i].ia_name, infos[i].dapl_version_major, infos[i].dapl_version_minor);
}

void open_adapter(char* name) {
  DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
  DAT_PZ_HANDLE pz;
  DAT_LMR_HANDLE lmr;
  DAT_RMR_CONTEXT remote_key;
  DAT_VLEN size;
  const DAT_REGION_DESCRIPTION region = {.for_va = memory};
  CALL(dat_ia_open(name, 8, &async_evd, &ia));
  CALL(dat_pz_create(ia, &pz));
  CALL(dat_evd_create(ia, 8, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG, &connections));
  CALL(dat_evd_create(ia, 64, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &completions));
  CALL(dat_ep_create(ia, pz, completions, completions, connections, NULL, &ep));
#if DAT_VERSION_MAJOR == 1
  CALL(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof memory, pz, DAT_MEM_PRIV_ALL_FLAG, &lmr,
                      &inbox.lmr_context, &remote_key, &size, &inbox.virtual_address));
#else
  CALL(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof memory, pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr,
                      &inbox.lmr_context, &remote_key, &size, &inbox.virtual_address));
#endif
  inbox.virtual_address = (uintptr_t)memory;
  inbox.segment_length = kSize;
  CALL(dat_ep_post_recv(ep, 1, &inbox, (DAT_DTO_COOKIE){0}, DAT_COMPLETION_DEFAULT_FLAG));
}

DAT_IA_ADDRESS_PTR start_listening(DAT_CONN_QUAL* qualifier) {
  DAT_PSP_HANDLE psp;
  DAT_IA_ATTR attributes;
  CALL(dat_psp_create_any(ia, qualifier, connections, DAT_PSP_CONSUMER_FLAG, &psp));
  CALL(dat_ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attributes, 0, NULL));
  return attributes.ia_address_ptr;
}

void dial(DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier) {
  CALL(dat_ep_connect(ep, address, qualifier, kPatience, 0, NULL, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
}

void answer(void) {
  CALL(dat_cr_accept(next_event(connections).event_data.cr_arrival_event_data.cr_handle, ep, 0, NULL));
}

void greet(void) {
  DAT_LMR_TRIPLET outbox = inbox;
  outbox.virtual_address += kSize;
  memset(memory + kSize, DAT_VERSION_MAJOR, kSize);
  REQUIRE(next_event(connections).event_number == DAT_CONNECTION_EVENT_ESTABLISHED);
  CALL(dat_ep_post_send(ep, 1, &outbox, (DAT_DTO_COOKIE){0}, DAT_COMPLETION_DEFAULT_FLAG));
}

void check_greeting(void) {
  for (int i = 0; i < 2; ++i) {
    const DAT_DTO_COMPLETION_EVENT_DATA done = next_event(completions).event_data.dto_completion_event_data;
    REQUIRE(done.status == DAT_DTO_SUCCESS && done.transfered_length == kSize);
  }
  REQUIRE(memory[0] == 3 - DAT_VERSION_MAJOR && memory[kSize - 1] == 3 - DAT_VERSION_MAJOR);
}

void close_adapter(void) { CALL(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG)); }
