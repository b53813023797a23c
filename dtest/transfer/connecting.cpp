#include "dtest/transfer/connecting.hpp"

#include <poll.h>

#include <utility>

namespace dapple::tools {
namespace {

// DAPL's server greets its client before it listens.
constexpr Seconds kListeningDelay = 5;

// It also exits without waiting for us, so its socket may close before the disconnection is reported here.
constexpr Seconds kPartingDelay = 5;

}  // namespace

void accept_next(Session& session, Listener& listener, const Endpoint& endpoint, const Passwords& passwords) {
  DAT_CR_HANDLE request = listener.next_request();
  if (!passwords.request.empty()) {
    DAT_CR_PARAM offered{};
    check("dat_cr_query", dat_cr_query(request, DAT_CR_FIELD_ALL, &offered));
    if (!begins_with(offered.private_data, offered.private_data_size, passwords.request)) {
      dat_cr_reject(request, 0, nullptr);
      throw Failure("wrong private data in the connection request");
    }
  }
  // Only the first connection is delayed.
  poll(nullptr, 0, milliseconds(std::exchange(session.plan.accept_delay, 0)));
  endpoint.accept(request, passwords.reply);
}

void expect_established(const Session& session, const Endpoint& endpoint, const DAT_EVENT& event,
                        const Passwords& passwords) {
  expect_event(event, endpoint.established_event(), "connecting");
  const DAT_CONNECTION_EVENT_DATA& data = event.event_data.connect_event_data;
  if (session.is_client() && !begins_with(data.private_data, data.private_data_size, passwords.reply)) {
    throw Failure("wrong private data in the server's reply");
  }
}

DAT_EVENT establish(Session& session, const Endpoint& endpoint, const Passwords& passwords) {
  const Seconds start = now();
  for (;;) {
    session.is_client() ? endpoint.connect(session.server, session.peer.timeout(), passwords.request)
                        : accept_next(session, *session.listener, endpoint, passwords);
    const DAT_EVENT event = endpoint.queues().connections.next("the connection");
    const bool too_early = !session.peer.is_ours() && session.is_client() && now() - start < kListeningDelay &&
                           event.event_number == DAT_CONNECTION_EVENT_NON_PEER_REJECTED;
    if (!too_early) {
      expect_established(session, endpoint, event, passwords);
      return event;
    }
    check("dat_ep_reset", dat_ep_reset(endpoint.handle()));
    poll(nullptr, 0, 100);
  }
}

void disconnect(const Session& session, const Endpoint& endpoint) {
  if (session.is_client()) endpoint.disconnect(DAT_CLOSE_GRACEFUL_FLAG);
  const Queue& events = endpoint.queues().connections;
  DAT_EVENT event;
  if (session.peer.is_ours() || !events.next_within(kPartingDelay, event)) event = events.next("the disconnection");
  expect_event(event, DAT_CONNECTION_EVENT_DISCONNECTED, "disconnecting");
}

}  // namespace dapple::tools
