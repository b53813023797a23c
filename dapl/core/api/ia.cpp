#include "dapl/core/api/ia.hpp"

#include <algorithm>

#include "dapl/core/api/attributes.hpp"
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/endpoint/rmr.hpp"
#include "dapl/core/events/cno.hpp"
#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/srq.hpp"
#include "dapl/core/memory/lmr.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/control.hpp"
#include "dapl/core/service/connection_request.hpp"
#include "dapl/core/service/service_point.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {

namespace {

// Leaks are looked for when the last one has gone.
constinit std::atomic<int> open_adapters{0};

}  // namespace

Ia::Ia(const Registration& registration)
    : Adapter(registration.info, {decltype(Handlers::async_event)::to<&Ia::on_async_event>(this),
                                  decltype(Handlers::overrun)::to<&Ia::on_overrun>(this)}),
      registration_(registration) {
  provider = &registration.table;
  open_adapters.fetch_add(1);
}

Status Ia::open(const char* name, DAT_COUNT async_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* handle) {
  if (async_length < 0) return bad_argument(2);
  if (async_evd == nullptr) return bad_argument(3);
  if (handle == nullptr) return bad_argument(4);
  const os::NoCancel no_cancel;
  Ia* ia = nullptr;
  DAPPLE_TRY(start(name, false, ia));
  const Status status = under_control(ia, kInvalid, [&] { return ia->open_async_stream(async_length, async_evd); });
  if (status.ok()) {
    *handle = ia;
  } else {
    (void)ia->close(DAT_CLOSE_ABRUPT_FLAG);
  }
  return status;
}

Status Ia::open_for_query(const char* name, Ia*& ia) {
  const os::NoCancel no_cancel;
  return start(name, true, ia);
}

Status Ia::start(const char* name, bool query_only, Ia*& ia) {
  const Registration* registration = name == nullptr ? nullptr : Registration::find(name);
  if (registration == nullptr) return {DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED};
  os::configure_log("DAPL");
  ia = make<Ia>(*registration);
  if (ia == nullptr) return kNoMemory;

  ia->named_ = os::Make<NamedAttributes>{}().release();
  Status status = ia->named_ == nullptr ? kNoMemory : ia->loop().start();
  if (status.ok()) {
    const os::Guard guard(ia->loop());
    const transport::Opening opening{.name = ia->name(),
                                     .parameters = registration->parameters,
                                     .query_only = query_only,
                                     .serves_v1 = ia->serves_v1(),
                                     .loop = ia->loop(),
                                     .workers = ia->workers(),
                                     .lost = Callback<>::to<&Ia::on_device_lost>(ia)};
    transport::Device* device = nullptr;
    status = transport::open_device(opening, device, ia->capabilities_);
    if (status.ok()) {
      ia->device_ = device;
      // One request of each queue is kept for WorkQueue's probe.
      --ia->capabilities_.queue_depth;
      ia->named_->describe(ia->capabilities_);
      ia->publish();
      os::log(os::Topic::setup, "%s: opened %s port %d at %s", name, ia->capabilities_.device, ia->capabilities_.port,
              ia->capabilities_.address.text().chars);
    }
  }
  if (status.failed()) ia->finish();
  return status;
}

Status Ia::open_async_stream(DAT_COUNT length, DAT_EVD_HANDLE* evd) {
  if (*evd != DAT_HANDLE_NULL) return async_.borrow(name(), *evd);
  DAPPLE_TRY(Evd::create(*this, std::max(length, 1), DAT_HANDLE_NULL, DAT_EVD_ASYNC_FLAG, evd));
  own_async_evd_ = static_cast<Evd*>(*evd);
  async_.open(name(), *own_async_evd_);
  return kOk;
}

Status Ia::close(DAT_CLOSE_FLAGS flags) {
  if (flags != DAT_CLOSE_ABRUPT_FLAG && flags != DAT_CLOSE_GRACEFUL_FLAG) return bad_argument(2);
  const os::NoCancel no_cancel;
  DAPPLE_TRY(under_control(this, kInvalid, [&]() -> Status {
    if (loop().is_current()) {
      os::log_error("%s: a proxy agent cannot close its own adapter", name());
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE};
    }
    if (flags == DAT_CLOSE_GRACEFUL_FLAG && has_consumer_objects()) {
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE};
    }
    withdraw();
    loop().wait_for_waiters();
    destroy_objects();
    return kOk;
  }));
  finish();
  return kOk;
}

bool Ia::has_consumer_objects() {
  const os::Guard guard(memory_lock());
  for (int type = 0; type < kHandleTypes; ++type) {
    for (Object& object : objects(static_cast<DAT_HANDLE_TYPE>(type))) {
      const bool ours = &object == this || &object == own_async_evd_ || object.type() == DAT_HANDLE_TYPE_CR ||
                        (object.type() == Endpoint::kType && static_cast<Endpoint&>(object).tentative()) ||
                        (object.type() == Rsp::kType && static_cast<Rsp&>(object).spent());
      if (!ours) return true;
    }
  }
  return false;
}

template <typename T>
void Ia::destroy_all() {
  while (Object* object = objects(T::kType).front()) static_cast<T*>(object)->destroy();
}

// Each type goes before those that it refers to.
void Ia::destroy_objects() {
  for (Object& evd : objects(Evd::kType)) static_cast<Evd&>(evd).abort_waiter();
  for (Object& cno : objects(Cno::kType)) static_cast<Cno&>(cno).silence();
  destroy_all<Psp>();
  destroy_all<Rsp>();
  destroy_all<Csp>();
  destroy_all<ConnectionRequest>();
  // All connections end side by side.
  for (Object& endpoint : objects(Endpoint::kType)) (void)static_cast<Endpoint&>(endpoint).apply(Input::free);
  destroy_all<Endpoint>();
  loop().wait_until([&] { return workers().idle(); });
  destroy_all<Srq>();
  destroy_all<Rmr>();
  while (Object* lmr = next_lmr_to_destroy()) static_cast<Lmr*>(lmr)->destroy();
  while (Object* evd = objects(Evd::kType).front()) destroy_evd(*static_cast<Evd*>(evd));
  destroy_all<Cno>();
  destroy_all<Pz>();
}

Status Ia::free_evd(Evd& evd) {
  if (evd.has_sources()) return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_IN_USE};
  if (evd.takes(DAT_EVD_ASYNC_FLAG) && AsyncStream::any_feeds(evd)) {
    return {DAT_INVALID_STATE, DAT_INVALID_STATE_EVD_ASYNC};
  }
  destroy_evd(evd);
  return kOk;
}

void Ia::destroy_evd(Evd& evd) {
  if (evd.takes(DAT_EVD_ASYNC_FLAG)) AsyncStream::stop_feeding(evd);
  evd.abort_waiter();
  // Nobody has the handle of a request that is still queued, so its sender would wait for ever.
  for (DAT_EVENT event; evd.takes(DAT_EVD_CR_FLAG) && evd.take_leftover(event);) {
    const unsigned number = event.event_number;
    if (number != DAT_CONNECTION_REQUEST_EVENT && number != DAT_IB_UD_CONNECTION_REQUEST_EVENT) continue;
    if (auto* request = evd.sibling<ConnectionRequest>(event.event_data.cr_arrival_event_data.cr_handle)) {
      request->destroy();
    }
  }
  evd.destroy();
}

void Ia::finish() {
  loop().stop();
  workers().stop();
  if (device_ != nullptr) {
    const os::Guard guard(loop());
    transport::close(device_);
  }
  loop().close();
  os::destroy(named_);
  __atomic_store_n(&provider, &provider_table(), __ATOMIC_RELAXED);
  async_.close();
  const bool was_open = device_ != nullptr;
  recycle();
  if (open_adapters.fetch_sub(1) == 1 && was_open) os::report_leaks();
}

void Ia::on_async_event(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason) const {
  async_.post(number, subject, reason);
}

void Ia::on_overrun(const Object& evd) {
  for (Object& object : objects(Endpoint::kType)) {
    if (auto& endpoint = static_cast<Endpoint&>(object); endpoint.completes_on(evd)) endpoint.break_connection();
  }
}

void Ia::on_device_lost() {
  if (std::exchange(device_lost_, true)) return;
  os::log_error("%s: the device %s has gone", name(), capabilities_.device);
  post_async(DAT_ASYNC_ERROR_IA_CATASTROPHIC, handle(), DAT_IA_CATASTROPHIC_ERROR);
  for (Object& endpoint : objects(Endpoint::kType)) static_cast<Endpoint&>(endpoint).break_connection();
  for (Object& evd : objects(Evd::kType)) static_cast<Evd&>(evd).on_device_lost();
  for (Object& cno : objects(Cno::kType)) static_cast<Cno&>(cno).release_waiters();
}

Status Ia::query(DAT_EVD_HANDLE* async_evd, DAT_IA_ATTR_MASK adapter_mask, DAT_IA_ATTR* adapter,
                 DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR* provider_attributes) {
  if ((adapter_mask & ~DAT_IA_FIELD_ALL) != 0) return bad_argument(3);
  if (adapter_mask != 0 && adapter == nullptr) return bad_argument(4);
  if ((provider_mask & ~DAT_PROVIDER_FIELD_ALL) != 0) return bad_argument(5);
  if (provider_mask != 0 && provider_attributes == nullptr) return bad_argument(6);
  if (async_evd != nullptr) *async_evd = async_.handle();
  if (adapter_mask != 0) describe_adapter(capabilities_, address(), *adapter);
  if (provider_mask != 0) describe_provider(capabilities_, registration_.info, *named_, *provider_attributes);
  return kOk;
}

}  // namespace dapple
