#include "test/bench/link.hpp"

namespace dapple::bench {

Link::Link(const Settings& settings, const Role& role)
    : Side(settings),
      role(role),
      listener_(ia),
      peer_address_(role.trade(listener_.address)),
      peer_qualifier_(role.trade(listener_.qualifier)) {
  peer = role.trade(regions());
}

void Link::connect(uint32_t count) {
  const size_t first = handles_.size();
  for (uint32_t i = 0; i < count; ++i) {
    const test::Endpoint& endpoint = add_endpoint();
    for (uint32_t ahead = 0; ahead < kReceivesAhead; ++ahead) receive(endpoint);
    REQUIRE_OK(role.leads ? endpoint.connect(peer_address_, peer_qualifier_)
                          : endpoint.accept(listener_.next_request()));
    test::require_event(connections, DAT_CONNECTION_EVENT_ESTABLISHED);
    handles_.push_back(endpoint);
  }
  role.meet();
  ping_pong(count, first, count);
}

void Link::ping_pong(uint32_t round_trips, size_t first, size_t active) {
  size_t turn = 0;
  for (uint32_t i = 0; i < round_trips; ++i) {
    DAT_EP_HANDLE ep = handles_[first + turn];
    if (++turn == active) turn = 0;
    if (!role.leads) take_message();
    send(ep);
    receive(ep);
    if (role.leads) take_message();
    finish_requests(kUnfinishedSends);
  }
  finish_requests();
}

void over_link(const Settings& settings, const std::function<void(Link&)>& body) {
  in_two_processes(settings, [&](const Role& role) {
    Link link(settings, role);
    link.connect(settings.endpoints);
    body(link);
    role.meet();
  });
}

}  // namespace dapple::bench
