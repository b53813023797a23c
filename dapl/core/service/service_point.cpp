#include "dapl/core/service/service_point.hpp"

#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/extension_event.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dapl/core/service/connection_request.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// Programs keep a chosen qualifier in a port field. These stay below the kernel's own ports on every transport.
constexpr DAT_CONN_QUAL kFirstChosen = 1024;
constexpr DAT_CONN_QUAL kChoices = 30'000;

}  // namespace

Status ServicePoint::find_evd(Adapter& adapter, DAT_EVD_HANDLE handle, Evd*& evd) {
  evd = adapter.sibling<Evd>(handle);
  return evd != nullptr && evd->takes(DAT_EVD_CR_FLAG) ? kOk : Status{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_CR};
}

ServicePoint* ServicePoint::listening(Adapter& adapter, DAT_CONN_QUAL qualifier) {
  for (const DAT_HANDLE_TYPE type : {Psp::kType, Rsp::kType, Csp::kType}) {
    for (Object& object : adapter.objects(type)) {
      auto& point = static_cast<ServicePoint&>(object);
      if (!point.spent() && point.qualifier() == qualifier) return &point;
    }
  }
  return nullptr;
}

Status ServicePoint::listen(DAT_CONN_QUAL qualifier) { return listen({adapter().capabilities().address, qualifier}); }

Status ServicePoint::listen(const transport::Service& service) {
  transport::Listener* listener = nullptr;
  DAPPLE_TRY(transport::listen(adapter().device(), service,
                               Callback<const transport::Arrival&>::to<&ServicePoint::on_arrival>(this), listener));
  listener_ = listener;
  service_ = service;
  evd_.add_source();
  adapter().count(DCNT_IA_CM_LISTEN);
  return kOk;
}

void ServicePoint::stop_listening() {
  transport::close(std::exchange(listener_, nullptr));
  evd_.remove_source();
}

void ServicePoint::on_arrival(const transport::Arrival& arrival) {
  const Status status = admit(arrival);
  if (status.ok()) return;
  os::log(os::Topic::warning, "%s: refused a request from %s at qualifier %llu: %s", adapter().name(),
          arrival.peer.text().chars, static_cast<unsigned long long>(qualifier()),
          status.is(DAT_QUEUE_FULL) ? "its EVD is full" : "it cannot be served");
  transport::close(arrival.link);
}

Status ServicePoint::admit(const transport::Arrival& arrival) {
  if (evd_.full()) return DAT_QUEUE_FULL;
  if (arrival.datagram && (provides_endpoints_ || reserved_ != nullptr || adapter().serves_v1())) return kNotSupported;
  Endpoint* endpoint = provides_endpoints_ ? Endpoint::create_tentative(adapter()) : reserved_;
  if (provides_endpoints_ && endpoint == nullptr) return kNoMemory;
  ConnectionRequest* request = ConnectionRequest::create(adapter(), arrival, qualifier(), endpoint);
  if (request == nullptr) {
    if (provides_endpoints_) endpoint->release();
    return kNoMemory;
  }
  if (endpoint != nullptr) (void)endpoint->apply(Input::requested);

  DAT_EVENT event{};
  event.event_number = DAT_CONNECTION_REQUEST_EVENT;
  event.event_data.cr_arrival_event_data = {
      .sp_handle = {this},
      .local_ia_address_ptr = type() == Csp::kType ? &service_.address.any : adapter().address(),
      .conn_qual = qualifier(),
      .cr_handle = request,
      .truncate_flag = DAT_FALSE};
  if (arrival.datagram) {
    DAT_IB_EXTENSION_EVENT_DATA extension{};
    extension.type = DAT_IB_UD_CONNECT_REQUEST;
    extend(event, DAT_IB_UD_CONNECTION_REQUEST_EVENT, extension);
  }
  adapter().count(DCNT_IA_SP_CR);
  evd_.post(event, adapter());
  if (type() == Rsp::kType) stop_listening();
  return kOk;
}

Status ServicePoint::free() {
  destroy();
  return kOk;
}

void ServicePoint::destroy() {
  withdraw();
  if (!spent()) {
    stop_listening();
    if (reserved_ != nullptr) reserved_->release();
  }
  if (type() != Csp::kType) adapter().count(type() == Psp::kType ? DCNT_IA_PSP_FREE : DCNT_IA_RSP_FREE);
  recycle();
}

Status Psp::prepare(Adapter& adapter, DAT_EVD_HANDLE evd_handle, DAT_PSP_FLAGS flags, const DAT_PSP_HANDLE* handle,
                    Psp*& psp) {
  Evd* evd = nullptr;
  DAPPLE_TRY(find_evd(adapter, evd_handle, evd));
  if (flags != DAT_PSP_CONSUMER_FLAG && flags != DAT_PSP_PROVIDER_FLAG) return bad_argument(4);
  if (handle == nullptr) return bad_argument(5);
  psp = make<Psp>(adapter, *evd, flags == DAT_PSP_PROVIDER_FLAG);
  return psp == nullptr ? kNoMemory : kOk;
}

Status Psp::create(Adapter& adapter, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
                   DAT_PSP_HANDLE* handle) {
  Psp* psp = nullptr;
  DAPPLE_TRY(prepare(adapter, evd, flags, handle, psp));
  DAPPLE_TRY(psp->publish_if(psp->listen(qualifier), handle));
  adapter.count(DCNT_IA_PSP_CREATE);
  return kOk;
}

Status Psp::create_any(Adapter& adapter, DAT_CONN_QUAL* qualifier, DAT_EVD_HANDLE evd, DAT_PSP_FLAGS flags,
                       DAT_PSP_HANDLE* handle) {
  if (qualifier == nullptr) return bad_argument(2);
  Psp* psp = nullptr;
  DAPPLE_TRY(prepare(adapter, evd, flags, handle, psp));
  DAPPLE_TRY(psp->publish_if(psp->listen_anywhere(), handle));
  *qualifier = psp->qualifier();
  adapter.count(DCNT_IA_PSP_CREATE_ANY);
  return kOk;
}

Status Psp::listen_anywhere() {
  // Ranks that start together begin far apart.
  const DAT_CONN_QUAL start = (os::now() + static_cast<DAT_CONN_QUAL>(os::process_id())) * 7919;
  for (DAT_CONN_QUAL tried = 0; tried < kChoices; ++tried) {
    const Status status = listen(kFirstChosen + (start + tried) % kChoices);
    if (!status.is(DAT_CONN_QUAL_IN_USE)) return status;
  }
  return DAT_CONN_QUAL_UNAVAILABLE;
}

Status Psp::query(DAT_PSP_PARAM_MASK mask, DAT_PSP_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_PSP_FIELD_ALL, result));
  if (result != nullptr) {
    *result = {adapter().handle(), qualifier(), &evd_,
               provides_endpoints_ ? DAT_PSP_PROVIDER_FLAG : DAT_PSP_CONSUMER_FLAG};
  }
  return kOk;
}

Status Rsp::create(Adapter& adapter, DAT_CONN_QUAL qualifier, DAT_EP_HANDLE endpoint_handle, DAT_EVD_HANDLE evd_handle,
                   DAT_RSP_HANDLE* handle) {
  Endpoint* endpoint = adapter.sibling<Endpoint>(endpoint_handle);
  if (endpoint == nullptr && endpoint_handle != DAT_HANDLE_NULL) return Endpoint::kInvalid;
  Evd* evd = nullptr;
  DAPPLE_TRY(find_evd(adapter, evd_handle, evd));
  if (handle == nullptr) return bad_argument(5);
  if (endpoint != nullptr) DAPPLE_TRY(endpoint->apply(Input::reserve));
  Rsp* rsp = make<Rsp>(adapter, *evd, endpoint);
  const Status status = rsp == nullptr ? kNoMemory : rsp->publish_if(rsp->listen(qualifier), handle);
  if (status.ok()) {
    adapter.count(DCNT_IA_RSP_CREATE);
  } else if (endpoint != nullptr) {
    endpoint->release();
  }
  return status;
}

Status Rsp::query(DAT_RSP_PARAM_MASK mask, DAT_RSP_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_RSP_FIELD_ALL, result));
  if (result != nullptr) *result = {adapter().handle(), qualifier(), &evd_, reserved_};
  return kOk;
}

Status Csp::create(Adapter& adapter, DAT_COMM* communicator, DAT_IA_ADDRESS_PTR address, DAT_EVD_HANDLE evd_handle,
                   DAT_CSP_HANDLE* handle) {
  Evd* evd = nullptr;
  DAPPLE_TRY(find_evd(adapter, evd_handle, evd));
  if (communicator == nullptr) return bad_argument(2);
  DAPPLE_TRY(check_communicator(*communicator));
  if (address == nullptr) return bad_argument(3);
  if (address->sa_family != communicator->domain) return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNSUPPORTED};
  const os::Address local = *os::Address::from(*address);
  if (local.port() == 0) return bad_argument(3);
  if (!local.is_wildcard() && !os::is_local(local)) return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE};
  if (handle == nullptr) return bad_argument(5);
  Csp* csp = make<Csp>(adapter, *evd, *communicator);
  return csp == nullptr ? kNoMemory : csp->publish_if(csp->listen({local, std::nullopt}), handle);
}

Status Csp::query(DAT_CSP_PARAM_MASK mask, DAT_CSP_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_CSP_FIELD_ALL, result));
  if (result != nullptr) *result = {adapter().handle(), &communicator_, &service_.address.any, &evd_};
  return kOk;
}

}  // namespace dapple
