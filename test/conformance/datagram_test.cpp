// The unreliable datagram extension, or its refusal where it is not advertised.
#include <set>
#include <vector>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

constexpr size_t kRoutingHeader = 40;

EndpointOptions datagram_options(DAT_SRQ_HANDLE srq = DAT_HANDLE_NULL) {
  EndpointOptions options{.srq = srq};
  options.attributes.service_type = static_cast<DAT_SERVICE_TYPE>(DAT_IB_SERVICE_TYPE_UD);
  return options;
}

DAT_RETURN send_datagram(DAT_EP_HANDLE ep, DAT_LMR_TRIPLET from, DAT_IB_ADDR_HANDLE to, uint64_t cookie = 0) {
  return dat_ib_post_send_ud(ep, 1, &from, &to, as_cookie(cookie), kNoFlags);
}

using ConnectedEndpoints = Connected;

TEST_F(ConnectedEndpoints, TakeNoDatagramCalls) {
  DAT_IB_ADDR_HANDLE nowhere{};
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, send_datagram(client, near.local(0, 8), nowhere));
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, dat_ib_ud_cm_free(client, as_cookie(0)));
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, dat_ib_ud_ah_free(client, &nowhere));
  Ep ep;
  const DAT_EP_ATTR attributes = datagram_options().attributes;
  EXPECT_DAT(client_ia.advertises(DAT_IB_ATTR_UD) ? DAT_SUCCESS : DAT_MODEL_NOT_SUPPORTED,
             dat_ep_create(client_ia, client_ia.pz, client.receives, client.requests, client.connections, &attributes,
                           ep.out()));
  EXPECT_TRUE(carries_data(client, server));
}

// The ESTABLISHED events of the two sides.
struct Exchange {
  DAT_IB_ADDR_HANDLE server_address() const { return extension_of(active).remote_ah; }
  DAT_IB_ADDR_HANDLE client_address() const { return extension_of(passive).remote_ah; }

  DAT_EVENT active;
  DAT_EVENT passive;
};

struct Datagrams : TwoAdapters {
  void SetUp() override {
    if (!client_ia.advertises(DAT_IB_ATTR_UD)) GTEST_SKIP() << "this provider does not advertise datagrams";
    client = Endpoint(client_ia, datagram_options());
    server = Endpoint(server_ia, datagram_options());
  }

  DAT_CR_HANDLE next_request() const {
    const DAT_EVENT event = require_event(listener.requests, DAT_IB_UD_CONNECTION_REQUEST_EVENT);
    EXPECT_EQ(extension_of(event).type, DAT_IB_UD_CONNECT_REQUEST);
    return event.event_data.cr_arrival_event_data.cr_handle;
  }

  Exchange exchange(std::string_view question = {}, std::string_view answer = {}) const {
    REQUIRE_OK(client.connect(listener.address, listener.qualifier, question));
    REQUIRE_OK(server.accept(next_request(), answer));
    return {require_event(client.connections, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED),
            require_event(server.connections, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED)};
  }

  void expect_delivery(const DAT_IB_ADDR_HANDLE& to, size_t size = 100) const {
    const Buffer into(server_ia, kRoutingHeader + size);
    const Buffer from(client_ia, size + 1);
    from.fill(size);
    ASSERT_OK(server.receive(into.local(), 1));
    ASSERT_OK(send_datagram(client, from.local(0, size), to, 2));
    const DAT_EVENT sent = require_event(client.requests, DAT_IB_DTO_EVENT);
    const DAT_EVENT received = require_event(server.receives, DAT_IB_DTO_EVENT);
    EXPECT_EQ(extension_of(sent).type, DAT_IB_UD_SEND);
    EXPECT_EQ(static_cast<DAT_IB_DTOS>(dto_of(sent).operation), DAT_IB_DTO_SEND_UD);
    EXPECT_EQ(dto_of(sent).user_cookie.as_64, 2U);
    EXPECT_EQ(dto_of(sent).transfered_length, size);
    EXPECT_EQ(extension_of(received).type, DAT_IB_UD_RECV);
    EXPECT_EQ(static_cast<DAT_IB_DTOS>(dto_of(received).operation), DAT_IB_DTO_RECV_UD);
    EXPECT_EQ(dto_of(received).user_cookie.as_64, 1U);
    EXPECT_EQ(dto_of(received).transfered_length, kRoutingHeader + size);
    EXPECT_TRUE(into.holds(size, kRoutingHeader));
  }

  size_t mtu() const { return std::stoul(client_ia.named_attribute("DAT_IB_TRANSPORT_MTU").value()); }
};

TEST_F(Datagrams, AnExchangeGivesEachSideAnAddressAndThePeersPrivateData) {
  const Exchange met = exchange("question", "answer");
  EXPECT_EQ(extension_of(met.active).type, DAT_IB_UD_REMOTE_AH);
  EXPECT_EQ(extension_of(met.passive).type, DAT_IB_UD_PASSIVE_REMOTE_AH);
  EXPECT_EQ(met.active.event_data.connect_event_data.ep_handle, client.ep.get());
  EXPECT_EQ(met.passive.event_data.connect_event_data.ep_handle, server.ep.get());
  EXPECT_EQ(private_data_of(met.active), "answer");
  EXPECT_EQ(private_data_of(met.passive), "question");
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, client);
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, server);
  for (const size_t size : {size_t{0}, size_t{1}, size_t{65}, mtu()}) expect_delivery(met.server_address(), size);

  ASSERT_OK(client.receive(near.local()));
  far.fill(2);
  ASSERT_OK(send_datagram(server, far.local(0, 100), met.client_address()));
  require_completion(client.receives);
  EXPECT_TRUE(near.holds(2, kRoutingHeader, 100));
}

TEST_F(Datagrams, WhatADatagramCannotDoIsRefused) {
  const DAT_IB_ADDR_HANDLE to = exchange().server_address();
  const Buffer large(client_ia, mtu() + 1);
  DAT_LMR_TRIPLET from = near.local(0, 8);
  EXPECT_DAT(DAT_LENGTH_ERROR, send_datagram(client, large.local(), to));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ib_post_send_ud(client, 1, &from, nullptr, as_cookie(0), kNoFlags));
  EXPECT_DAT(DAT_INVALID_PARAMETER, send_datagram(client, from, {}));
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, client.send(from));
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, client.write(from, far.remote()));
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, client.read(from, far.remote()));
  EXPECT_DAT(DAT_INVALID_STATE, send_datagram(Endpoint(client_ia, datagram_options()), from, to));
  expect_delivery(to);
}

TEST_F(Datagrams, OneEndpointTakesManyRequestsAtOnce) {
  constexpr size_t kCallers = 6;
  std::vector<Endpoint> callers;
  for (size_t i = 0; i < kCallers; ++i) {
    ASSERT_OK(callers.emplace_back(client_ia, datagram_options())
                  .connect(listener.address, listener.qualifier, std::to_string(i)));
    ASSERT_OK(callers[i].receive(near.local(i * 100, 100)));
  }
  for (size_t i = 0; i < kCallers; ++i) ASSERT_OK(server.accept(next_request()));
  std::vector<DAT_EVENT> met(kCallers);
  for (DAT_EVENT& event : met) event = require_event(server.connections, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
  for (const DAT_EVENT& event : met) {
    const size_t caller = std::stoul(private_data_of(event));
    ASSERT_EVENT(DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED, callers.at(caller).connections);
    far.fill(caller, 0, 60);
    ASSERT_OK(send_datagram(server, far.local(0, 60), extension_of(event).remote_ah));
    require_completion(server.requests);
    require_completion(callers[caller].receives);
    EXPECT_TRUE(near.holds(caller, caller * 100 + kRoutingHeader, 60));
  }
}

TEST_F(Datagrams, OneEndpointMakesManyRequestsAtOnce) {
  constexpr size_t kServers = 4;
  std::vector<Endpoint> servers;
  std::set<DAT_UINT32> queue_pairs;
  for (size_t i = 0; i < kServers; ++i) ASSERT_OK(client.connect(listener.address, listener.qualifier));
  for (size_t i = 0; i < kServers; ++i)
    ASSERT_OK(servers.emplace_back(server_ia, datagram_options()).accept(next_request()));
  for (size_t i = 0; i < kServers; ++i) {
    queue_pairs.insert(
        extension_of(require_event(client.connections, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED)).remote_ah.qpn);
  }
  EXPECT_EQ(queue_pairs.size(), kServers);
}

TEST_F(Datagrams, AFailedExchangeLeavesTheOthersWorking) {
  const DAT_IB_ADDR_HANDLE to = exchange().server_address();
  ASSERT_OK(client.connect(listener.address, listener.qualifier));
  ASSERT_OK(reject(next_request(), "no"));
  const DAT_EVENT rejected = require_event(client.connections, DAT_IB_UD_CONNECTION_REJECT_EVENT);
  EXPECT_EQ(extension_of(rejected).type, DAT_IB_UD_CONNECT_REJECT);
  EXPECT_EQ(private_data_of(rejected), "no");
  ASSERT_OK(client.connect(listener.address, listener.qualifier, {}, as_timeout(kQuietPeriod)));
  EXPECT_EQ(extension_of(require_event(client.connections, DAT_IB_UD_CONNECTION_ERROR_EVENT)).type,
            DAT_IB_UD_CONNECT_ERROR);
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, client);
  expect_delivery(to);
}

TEST_F(Datagrams, ARequestNeedsAnEndpointOfItsOwnKind) {
  const Endpoint connected_server(server_ia);
  const Endpoint connected_client(client_ia);
  ASSERT_OK(client.connect(listener.address, listener.qualifier));
  DAT_CR_HANDLE for_datagrams = next_request();
  ASSERT_OK(connected_client.connect(listener.address, listener.qualifier));
  DAT_CR_HANDLE for_a_connection = listener.next_request();
  EXPECT_DAT(DAT_INVALID_HANDLE, connected_server.accept(for_datagrams));
  EXPECT_DAT(DAT_INVALID_HANDLE, server.accept(for_a_connection));
  ASSERT_OK(server.accept(for_datagrams));
  ASSERT_OK(connected_server.accept(for_a_connection));
  require_established(connected_client, connected_server);
  EXPECT_EVENT(DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED, client.connections);
}

TEST_F(Datagrams, TheExchangeAndTheAddressAreEachFreedOnce) {
  const Exchange first = exchange();
  const Exchange second = exchange();
  DAT_IB_ADDR_HANDLE to = first.server_address();
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ib_ud_cm_free(server, extension_of(first.active).context));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ib_ud_ah_free(server, &to));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ib_ud_ah_free(client, nullptr));
  EXPECT_OK(dat_ib_ud_cm_free(client, extension_of(first.active).context));
  EXPECT_OK(dat_ib_ud_cm_free(server, extension_of(first.passive).context));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ib_ud_cm_free(client, extension_of(first.active).context));
  expect_delivery(to);
  EXPECT_OK(dat_ib_ud_ah_free(client, &to));
  to = first.server_address();
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ib_ud_ah_free(client, &to));
  EXPECT_DAT(DAT_INVALID_PARAMETER, send_datagram(client, near.local(0, 8), first.server_address()));

  expect_delivery(second.server_address());

  // What is left goes with the endpoint.
  EXPECT_OK(client.ep.free());
  EXPECT_OK(near.lmr.free());
  EXPECT_OK(client_ia.pz.free());
}

TEST_F(Datagrams, ASharedQueueCanReceiveThem) {
  const Srq srq = needs(server_ia, Feature::kSharedQueues).make_srq(4);
  server = Endpoint(server_ia, datagram_options(srq));
  const DAT_IB_ADDR_HANDLE to = exchange().server_address();
  for (uint64_t i = 0; i < 10; ++i) {
    ASSERT_OK(post_shared_receive(srq, far.local(i * 200, 200), i));
    ASSERT_OK(send_datagram(client, near.local(0, 160), to));
    const DAT_EVENT received = require_event(server.receives, DAT_IB_DTO_EVENT);
    EXPECT_EQ(extension_of(received).type, DAT_IB_UD_RECV);
    EXPECT_EQ(dto_of(received).ep_handle, server.ep.get());
    EXPECT_EQ(dto_of(received).user_cookie.as_64, i);
    EXPECT_TRUE(far.holds(1, i * 200 + kRoutingHeader, 160));
  }
}

TEST_F(Datagrams, FreeingAnEndpointFlushesItAndCancelsItsExchanges) {
  exchange();
  ASSERT_OK(client.receive(near.local(), 3));
  ASSERT_OK(client.connect(listener.address, listener.qualifier));
  DAT_CR_HANDLE abandoned = next_request();
  ASSERT_OK(client.ep.free());
  EXPECT_TRUE(completes(client.receives, 3, DAT_DTO_ERR_FLUSHED));
  ASSERT_OK(server.accept(abandoned));
  EXPECT_EVENT(DAT_IB_UD_CONNECTION_ERROR_EVENT, server.connections);
  EXPECT_TRUE(stays_empty(client.connections));
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, server);
}

}  // namespace
}  // namespace dapple::test
