#include "dtest/acceptance/channel.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr Seconds kPartingTime = 5;

}  // namespace

Channel::Channel(const Adapter& adapter, Watchdog& watchdog, std::size_t bytes, const EndpointShape& shape,
                 Waiting waiting)
    : adapter_(adapter), watchdog_(watchdog), memory_(adapter, bytes), link_(adapter, watchdog, waiting, shape, 1) {}

void Channel::listen(DAT_CONN_QUAL qualifier, bool reserved) {
  listener_.emplace(adapter_, watchdog_, qualifier, kUsualBacklog,
                    reserved ? link_.endpoint().handle() : DAT_HANDLE_NULL);
}

void Channel::establish(const Destination& server, Seconds limit, const std::string& private_data) {
  Endpoint& endpoint = link_.endpoint();
  listener_ ? endpoint.accept(listener_->next_request()) : endpoint.connect(server, limit, private_data);
  expect_event(link_.queues().connections.next("the connection"), DAT_CONNECTION_EVENT_ESTABLISHED, "connecting");
  listener_.reset();
}

void Channel::send_last(const Segment& message) {
  constexpr char kWhat[] = "the last send";
  link_.drain();
  link_.send(message);
  const DAT_EVENT event = link_.queues().requests.next(kWhat);
  if (completion(event).status != DAT_DTO_ERR_FLUSHED) expect_success(event, kWhat);
}

void Channel::part(bool is_client) {
  if (is_client && !has_ended()) link_.endpoint().disconnect(DAT_CLOSE_ABRUPT_FLAG);
  has_ended(kPartingTime);
}

bool Channel::has_ended(Seconds limit) {
  DAT_EVENT event;
  return has_ended_ = has_ended_ || link_.queues().connections.next_within(limit, event);
}

}  // namespace dapple::tools::acceptance
