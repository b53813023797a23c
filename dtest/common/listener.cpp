#include "dtest/common/listener.hpp"

#include <dat2/dat_ib_extensions.h>

namespace dapple::tools {
namespace {

Handle listen_anywhere(const Adapter& adapter, DAT_CONN_QUAL& qualifier, DAT_EVD_HANDLE requests) {
  Handle point(adapter.log(), "dat_psp_free", dat_psp_free);
  point.create("dat_psp_create_any", [&](DAT_HANDLE* made) {
    return dat_psp_create_any(adapter.ia(), &qualifier, requests, DAT_PSP_CONSUMER_FLAG, made);
  });
  return point;
}

}  // namespace

Handle listen_at(const Adapter& adapter, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE requests, DAT_EP_HANDLE reserved) {
  const bool is_public = reserved == DAT_HANDLE_NULL;
  Handle point(adapter.log(), is_public ? "dat_psp_free" : "dat_rsp_free", is_public ? dat_psp_free : dat_rsp_free);
  point.create(is_public ? "dat_psp_create" : "dat_rsp_create", [&](DAT_HANDLE* made) {
    return is_public ? dat_psp_create(adapter.ia(), qualifier, requests, DAT_PSP_CONSUMER_FLAG, made)
                     : dat_rsp_create(adapter.ia(), qualifier, reserved, requests, made);
  });
  return point;
}

Listener::Listener(const Adapter& adapter, Watchdog& watchdog, std::optional<DAT_CONN_QUAL> qualifier,
                   DAT_COUNT backlog, DAT_EP_HANDLE reserved)
    : watchdog_(watchdog),
      requests_(adapter, watchdog, DAT_EVD_CR_FLAG, backlog, Waiting::block),
      qualifier_(qualifier.value_or(0)),
      service_point_(qualifier ? listen_at(adapter, qualifier_, requests_.handle(), reserved)
                               : listen_anywhere(adapter, qualifier_, requests_.handle())) {}

bool Listener::has_request(Seconds limit) {
  if (DAT_EVENT event; !waiting_ && requests_.next_within(limit, event)) waiting_ = event;
  return waiting_.has_value();
}

DAT_CR_HANDLE Listener::next_request() {
  await(watchdog_, "a connection request", [this](Seconds limit) { return has_request(limit); });
  const DAT_EVENT event = *waiting_;
  waiting_.reset();
  if (event.event_number != DAT_CONNECTION_REQUEST_EVENT) {
    expect_event(event, DAT_IB_UD_CONNECTION_REQUEST_EVENT, "listening");
  }
  return event.event_data.cr_arrival_event_data.cr_handle;
}

}  // namespace dapple::tools
