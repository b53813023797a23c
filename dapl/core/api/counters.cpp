#include "dapl/core/api/counters.hpp"

#include <dat2/dat_ib_extensions.h>

#include <span>

#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/evd.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

struct Name {
  int counter;
  const char* text;
};

#define DAPPLE_NAME(counter) \
  Name { DCNT_##counter, "DCNT_" #counter }

// Those that are kept.
constexpr Name kAdapterNames[] = {
    DAPPLE_NAME(IA_PZ_CREATE),      DAPPLE_NAME(IA_PZ_FREE),        DAPPLE_NAME(IA_LMR_CREATE),
    DAPPLE_NAME(IA_LMR_FREE),       DAPPLE_NAME(IA_RMR_CREATE),     DAPPLE_NAME(IA_RMR_FREE),
    DAPPLE_NAME(IA_PSP_CREATE),     DAPPLE_NAME(IA_PSP_CREATE_ANY), DAPPLE_NAME(IA_PSP_FREE),
    DAPPLE_NAME(IA_RSP_CREATE),     DAPPLE_NAME(IA_RSP_FREE),       DAPPLE_NAME(IA_EVD_CREATE),
    DAPPLE_NAME(IA_EVD_FREE),       DAPPLE_NAME(IA_EP_CREATE),      DAPPLE_NAME(IA_EP_FREE),
    DAPPLE_NAME(IA_SRQ_CREATE),     DAPPLE_NAME(IA_SRQ_FREE),       DAPPLE_NAME(IA_SP_CR),
    DAPPLE_NAME(IA_SP_CR_ACCEPTED), DAPPLE_NAME(IA_SP_CR_REJECTED), DAPPLE_NAME(IA_ASYNC_ERROR),
    DAPPLE_NAME(IA_CM_LISTEN),      DAPPLE_NAME(IA_CM_ACTIVE_EST),  DAPPLE_NAME(IA_CM_PASSIVE_EST),
};
constexpr Name kEndpointNames[] = {
    DAPPLE_NAME(EP_CONNECT),         DAPPLE_NAME(EP_DISCONNECT),     DAPPLE_NAME(EP_POST_SEND),
    DAPPLE_NAME(EP_POST_SEND_DATA),  DAPPLE_NAME(EP_POST_SEND_UD),   DAPPLE_NAME(EP_POST_SEND_UD_DATA),
    DAPPLE_NAME(EP_POST_RECV),       DAPPLE_NAME(EP_POST_RECV_DATA), DAPPLE_NAME(EP_POST_WRITE),
    DAPPLE_NAME(EP_POST_WRITE_DATA), DAPPLE_NAME(EP_POST_WRITE_IMM), DAPPLE_NAME(EP_POST_WRITE_IMM_DATA),
    DAPPLE_NAME(EP_POST_READ),       DAPPLE_NAME(EP_POST_READ_DATA), DAPPLE_NAME(EP_POST_CMP_SWAP),
    DAPPLE_NAME(EP_POST_FETCH_ADD),  DAPPLE_NAME(EP_RECV),           DAPPLE_NAME(EP_RECV_DATA),
    DAPPLE_NAME(EP_RECV_UD),         DAPPLE_NAME(EP_RECV_UD_DATA),   DAPPLE_NAME(EP_RECV_IMM),
    DAPPLE_NAME(EP_RECV_IMM_DATA),   DAPPLE_NAME(EP_RECV_RDMA_IMM),  DAPPLE_NAME(EP_RECV_RDMA_IMM_DATA),
};
constexpr Name kDispatcherNames[] = {
    DAPPLE_NAME(EVD_WAIT),          DAPPLE_NAME(EVD_WAIT_BLOCKED),  DAPPLE_NAME(EVD_WAIT_NOTIFY),
    DAPPLE_NAME(EVD_DEQUEUE),       DAPPLE_NAME(EVD_DEQUEUE_FOUND), DAPPLE_NAME(EVD_DEQUEUE_NOT_FOUND),
    DAPPLE_NAME(EVD_CONN_CALLBACK), DAPPLE_NAME(EVD_DTO_CALLBACK),
};

#undef DAPPLE_NAME

struct Family {
  int count = 0;
  std::span<const Name> names;
  std::uint64_t (*read)(Object& object, int counter, bool reset) = nullptr;
};

template <typename T>
std::uint64_t read(Object& object, int counter, bool reset) {
  return static_cast<T&>(object).read_counter(counter, reset);
}

Status find_family(const Object& object, int counter, Family& family) {
  switch (object.type()) {
    case Adapter::kType:
      family = {DCNT_IA_ALL_COUNTERS, kAdapterNames, read<Adapter>};
      break;
    case Endpoint::kType:
      family = {DCNT_EP_ALL_COUNTERS, kEndpointNames, read<Endpoint>};
      break;
    case Evd::kType:
      family = {DCNT_EVD_ALL_COUNTERS, kDispatcherNames, read<Evd>};
      break;
    default:
      return DAT_INVALID_HANDLE;
  }
  return counter < 0 || counter > family.count ? bad_argument(2) : kOk;
}

}  // namespace

Status query_counters(Object& object, int counter, DAT_UINT64* values, bool reset) {
  Family family;
  DAPPLE_TRY(find_family(object, counter, family));
  if (values == nullptr) return bad_argument(3);
  if (counter < family.count) {
    *values = family.read(object, counter, reset);
  } else {
    for (int each = 0; each < family.count; ++each) values[each] = family.read(object, each, reset);
  }
  return kOk;
}

Status print_counters(Object& object, int counter, bool reset) {
  Family family;
  DAPPLE_TRY(find_family(object, counter, family));
  for (const Name& name : family.names) {
    if (counter != family.count && counter != name.counter) continue;
    os::log_error("%s: %s = %llu", object.adapter().name(), name.text,
                  static_cast<unsigned long long>(family.read(object, name.counter, reset)));
  }
  return kOk;
}

Status switch_counters(const Object& object, int group) {
  if (object.type() != Adapter::kType) return Adapter::kInvalid;
  if (group == DCNT_IA_CM) return kOk;
  return group == DCNT_IA_LNK || group == DCNT_IA_DIAG ? kNotSupported : bad_argument(2);
}

}  // namespace dapple
