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

// Set in the count of deregistrations while a close waits for it.
constexpr std::uint32_t kAwaited = 1U << 31;

}  // namespace

Ia::Ia(const Registration& registration) : Object(*this, kType), registration_(registration) {
  provider = &registration.table;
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
  Status status = ia->named_ == nullptr ? kNoMemory : ia->loop_.start();
  if (status.ok()) {
    const os::Guard guard(ia->loop_);
    const transport::Opening opening{ia->name(), registration->parameters, query_only, ia->loop_,
                                     Callback<>::to<&Ia::on_device_lost>(ia)};
    transport::Device* device = nullptr;
    status = transport::open_device(opening, device, ia->capabilities_);
    if (status.ok()) {
      ia->device_ = device;
      // One request of each queue is kept for the marker that tells when the rest have finished.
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
    if (loop_.is_current()) {
      os::log_error("%s: a proxy agent cannot close its own adapter", name());
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE};
    }
    if (flags == DAT_CLOSE_GRACEFUL_FLAG && has_consumer_objects()) {
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_IA_IN_USE};
    }
    withdraw();
    destroy_objects();
    return kOk;
  }));
  finish();
  return kOk;
}

bool Ia::has_consumer_objects() {
  const os::Guard guard(memory_lock_);
  for (os::List<Object, Object>& list : objects_) {
    for (Object& object : list) {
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
  while (Object* object = objects_[T::kType].front()) static_cast<T*>(object)->destroy();
}

// Each type goes before those that it refers to.
void Ia::destroy_objects() {
  for (Object& evd : objects_[Evd::kType]) static_cast<Evd&>(evd).abort_waiter();
  for (Object& cno : objects_[Cno::kType]) static_cast<Cno&>(cno).silence();
  destroy_all<Psp>();
  destroy_all<Rsp>();
  destroy_all<Csp>();
  destroy_all<ConnectionRequest>();
  destroy_all<Endpoint>();
  destroy_all<Srq>();
  destroy_all<Rmr>();
  destroy_regions();
  destroy_all<Evd>();
  destroy_all<Cno>();
  destroy_all<Pz>();
}

// A memory hook on another thread may be freeing them too.
void Ia::destroy_regions() {
  for (;;) {
    memory_lock_.lock();
    auto* lmr = static_cast<Lmr*>(objects_[Lmr::kType].front());
    const std::uint32_t elsewhere = deregistrations_.fetch_or(kAwaited) | kAwaited;
    memory_lock_.unlock();
    if (lmr != nullptr) {
      lmr->destroy();
    } else if (elsewhere != kAwaited) {
      os::futex_wait(deregistrations_, elsewhere);
    } else {
      return;
    }
  }
}

void Ia::end_deregistration() {
  if ((deregistrations_.fetch_sub(1) & kAwaited) != 0) os::futex_wake(deregistrations_);
}

void Ia::finish() {
  loop_.stop();
  if (device_ != nullptr) {
    const os::Guard guard(loop_);
    transport::close(device_);
  }
  loop_.close();
  os::destroy(named_);
  __atomic_store_n(&provider, &provider_table(), __ATOMIC_RELAXED);
  const bool last = async_.close();
  recycle();
  if (last) os::report_leaks();
}

void Ia::on_device_lost() {
  if (std::exchange(device_lost_, true)) return;
  os::log_error("%s: the device %s has gone", name(), capabilities_.device);
  post_async(DAT_ASYNC_ERROR_IA_CATASTROPHIC, handle(), DAT_IA_CATASTROPHIC_ERROR);
  for (Object& endpoint : objects_[Endpoint::kType]) static_cast<Endpoint&>(endpoint).break_connection();
  for (Object& evd : objects_[Evd::kType]) static_cast<Evd&>(evd).on_device_lost();
  for (Object& cno : objects_[Cno::kType]) static_cast<Cno&>(cno).release_waiters();
}

DAT_IA_HANDLE Ia::handle() {
  DAT_IA_HANDLE index = nullptr;
  return dats_get_ia_handle(this, &index) == DAT_SUCCESS ? index : this;
}

void Ia::post_async(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason) {
  count(DCNT_IA_ASYNC_ERROR);
  os::log(os::Topic::events, "%s: async event %#x for %p, reason %d", name(), number, subject, reason);
  async_.post(number, subject, reason);
}

std::uint64_t Ia::read_counter(int counter, bool reset) {
  return reset ? counters_[counter].exchange(0) : counters_[counter].load();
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
