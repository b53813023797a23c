#include "dtest/acceptance/objects.hpp"

#include "dtest/common/listener.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr DAT_COUNT kQueueLength = 64;
constexpr int kMostQualifiersTried = 1000;

}  // namespace

Handle open_adapter(CallLog& log, std::string name) {
  Handle ia(log, "dat_ia_close", [](DAT_HANDLE handle) { return dat_ia_close(handle, DAT_CLOSE_GRACEFUL_FLAG); });
  DAT_EVD_HANDLE async_queue = DAT_HANDLE_NULL;
  ia.create("dat_ia_open",
            [&](DAT_HANDLE* made) { return dat_ia_open(name.data(), kQueueLength, &async_queue, made); });
  return ia;
}

Handle make_zone(const Adapter& adapter) {
  Handle zone(adapter.log(), "dat_pz_free", dat_pz_free);
  zone.create("dat_pz_create", [&](DAT_HANDLE* made) { return dat_pz_create(adapter.ia(), made); });
  return zone;
}

Handle make_notifier(const Adapter& adapter) {
  Handle notifier(adapter.log(), "dat_cno_free", dat_cno_free);
  notifier.create("dat_cno_create", [&](DAT_HANDLE* made) { return dat_cno_create(adapter.ia(), {}, made); });
  return notifier;
}

Handle make_dispatcher(const Adapter& adapter, DAT_EVD_FLAGS flags, DAT_CNO_HANDLE notifier) {
  Handle dispatcher(adapter.log(), "dat_evd_free", dat_evd_free);
  dispatcher.create("dat_evd_create", [&](DAT_HANDLE* made) {
    return dat_evd_create(adapter.ia(), kQueueLength, notifier, flags, made);
  });
  return dispatcher;
}

Handle make_service_point(const Adapter& adapter, DAT_CONN_QUAL& qualifier, DAT_EVD_HANDLE requests,
                          DAT_EP_HANDLE reserved) {
  for (int tried = 1;; ++tried, ++qualifier) {
    try {
      return listen_at(adapter, qualifier, requests, reserved);
    } catch (const CallFailure& failure) {
      if (failure.type != DAT_CONN_QUAL_IN_USE || tried == kMostQualifiersTried) throw;
    }
  }
}

Dispatchers::Dispatchers(const Adapter& adapter)
    : completions(make_dispatcher(adapter, DAT_EVD_DTO_FLAG)),
      connections(make_dispatcher(adapter, DAT_EVD_CONNECTION_FLAG)),
      requests(make_dispatcher(adapter, DAT_EVD_CR_FLAG)) {}

Handle make_endpoint(const Adapter& adapter, DAT_PZ_HANDLE zone, const Dispatchers& dispatchers) {
  Handle endpoint(adapter.log(), "dat_ep_free", dat_ep_free);
  endpoint.create("dat_ep_create", [&](DAT_HANDLE* made) {
    return dat_ep_create(adapter.ia(), zone, dispatchers.completions.get(), dispatchers.completions.get(),
                         dispatchers.connections.get(), nullptr, made);
  });
  return endpoint;
}

}  // namespace dapple::tools::acceptance
