// Creating, changing and watching an endpoint.
#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

struct Count {
  DAT_COUNT DAT_EP_ATTR::*field;
  DAT_EP_PARAM_MASK mask;
  // Null where a value out of range is ignored.
  DAT_COUNT DAT_IA_ATTR::*limit;
};

constexpr Count kCounts[] = {
    {&DAT_EP_ATTR::max_recv_dtos, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &DAT_IA_ATTR::max_dto_per_ep},
    {&DAT_EP_ATTR::max_request_dtos, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &DAT_IA_ATTR::max_dto_per_ep},
    {&DAT_EP_ATTR::max_recv_iov, DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV, &DAT_IA_ATTR::max_iov_segments_per_dto},
    {&DAT_EP_ATTR::max_request_iov, DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV, &DAT_IA_ATTR::max_iov_segments_per_dto},
    {&DAT_EP_ATTR::max_rdma_read_in, DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN, &DAT_IA_ATTR::max_rdma_read_per_ep_in},
    {&DAT_EP_ATTR::max_rdma_read_out, DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_OUT, &DAT_IA_ATTR::max_rdma_read_per_ep_out},
    {&DAT_EP_ATTR::max_rdma_read_iov, DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IOV, nullptr},
    {&DAT_EP_ATTR::max_rdma_write_iov, DAT_EP_FIELD_EP_ATTR_MAX_RDMA_WRITE_IOV, nullptr},
};

struct Endpoints : TwoAdapters {
  DAT_RETURN create(const DAT_EP_ATTR& attributes) const {
    Ep ep;
    return dat_ep_create(server_ia, server_ia.pz, server.receives, server.requests, server.connections, &attributes,
                         ep.out());
  }

  DAT_RETURN modify(DAT_EP_PARAM_MASK mask) const { return dat_ep_modify(server, mask, &param); }

  static std::string busy_queues(DAT_EP_HANDLE ep) {
    DAT_EP_STATE state{};
    DAT_BOOLEAN receives_idle{};
    DAT_BOOLEAN requests_idle{};
    REQUIRE_OK(dat_ep_get_status(ep, &state, &receives_idle, &requests_idle));
    if (receives_idle == requests_idle) return receives_idle == DAT_TRUE ? "none" : "both";
    return receives_idle == DAT_TRUE ? "requests" : "receives";
  }

  DAT_EP_PARAM param = query_endpoint(server);
};

TEST_F(Endpoints, TheDefaultsAreThoseOfTheManual) {
  ASSERT_OK(server.ep.free());
  ASSERT_OK(dat_ep_create(server_ia, server_ia.pz, server.receives, server.requests, server.connections, nullptr,
                          server.ep.out()));
  const DAT_EP_ATTR defaults = query_endpoint(server).ep_attr;
  EXPECT_EQ(defaults.service_type, DAT_SERVICE_TYPE_RC);
  for (const Count& count : kCounts) {
    const DAT_IA_ATTR& limits = server_ia.limits;
    const DAT_COUNT most = count.limit != nullptr                           ? limits.*count.limit
                           : count.field == &DAT_EP_ATTR::max_rdma_read_iov ? limits.max_iov_segments_per_rdma_read
                                                                            : limits.max_iov_segments_per_rdma_write;
    EXPECT_EQ(defaults.*count.field, std::min(count.limit == &DAT_IA_ATTR::max_dto_per_ep ? 16 : 4, most))
        << count.mask;
  }

  // Open MPI makes its endpoints from these.
  client = Endpoint(client_ia, {.attributes = defaults});
  establish(client, listener, server);
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(Endpoints, ACountThatIsNegativeOrBeyondItsLimitIsRefused) {
  const DAT_EP_ATTR before = query_endpoint(server).ep_attr;
  for (const Count& count : kCounts) {
    if (count.limit == nullptr) continue;
    for (const DAT_COUNT value : {-1, server_ia.limits.*count.limit + 1}) {
      param.ep_attr = before;
      param.ep_attr.*count.field = value;
      EXPECT_DAT(DAT_INVALID_PARAMETER, create(param.ep_attr)) << count.mask << " = " << value;
      EXPECT_DAT(DAT_INVALID_PARAMETER, modify(count.mask)) << count.mask << " = " << value;
    }
    EXPECT_EQ(query_endpoint(server).ep_attr.*count.field, before.*count.field);
  }
}

TEST_F(Endpoints, OtherBadAttributesAreRefused) {
  DAT_EP_ATTR attributes = modest_attributes();
  attributes.qos = DAT_QOS_LOW_LATENCY;
  EXPECT_DAT(DAT_MODEL_NOT_SUPPORTED, create(attributes));
  attributes = modest_attributes();
  attributes.service_type = static_cast<DAT_SERVICE_TYPE>(7);
  EXPECT_DAT(DAT_INVALID_PARAMETER, create(attributes));
  for (const auto flags : {&DAT_EP_ATTR::recv_completion_flags, &DAT_EP_ATTR::request_completion_flags}) {
    attributes = modest_attributes();
    attributes.*flags = static_cast<DAT_COMPLETION_FLAGS>(0x100);
    EXPECT_DAT(DAT_INVALID_PARAMETER, create(attributes));
  }
}

TEST_F(Endpoints, AnEvdMustTakeItsStream) {
  Ep ep;
  DAT_EVD_HANDLE dto = server.receives;
  DAT_EVD_HANDLE connection = server.connections;
  EXPECT_DAT(DAT_INVALID_HANDLE,
             dat_ep_create(server_ia, server_ia.pz, connection, dto, connection, nullptr, ep.out()));
  EXPECT_DAT(DAT_INVALID_HANDLE,
             dat_ep_create(server_ia, server_ia.pz, dto, connection, connection, nullptr, ep.out()));
  EXPECT_DAT(DAT_INVALID_HANDLE, dat_ep_create(server_ia, server_ia.pz, dto, dto, dto, nullptr, ep.out()));
}

TEST_F(Endpoints, OneMadeWithNothingWorksOnceItIsConfigured) {
  Ep bare;
  ASSERT_OK(dat_ep_create(client_ia, nullptr, nullptr, nullptr, nullptr, nullptr, bare.out()));
  std::swap(bare, client.ep);
  EXPECT_STATE(DAT_EP_STATE_UNCONNECTED, client);
  EXPECT_DAT(DAT_INVALID_STATE, client.connect(listener.address, listener.qualifier));
  EXPECT_DAT(DAT_INVALID_STATE, client.receive(near.local()));
  ASSERT_OK(configure_like(client, bare));
  establish(client, listener, server);
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(Endpoints, OneWithNoEvdForADirectionConnectsButCannotPostThatWay) {
  ASSERT_OK(client.ep.free());
  ASSERT_OK(server.ep.free());
  ASSERT_OK(
      dat_ep_create(client_ia, client_ia.pz, nullptr, client.requests, client.connections, nullptr, client.ep.out()));
  ASSERT_OK(
      dat_ep_create(server_ia, server_ia.pz, server.receives, nullptr, server.connections, nullptr, server.ep.out()));
  establish(client, listener, server);
  EXPECT_DAT(DAT_INVALID_STATE, client.receive(near.local()));
  EXPECT_DAT(DAT_INVALID_STATE, server.send(far.local()));
  ASSERT_OK(server.receive(far.local()));
  ASSERT_OK(client.send(near.local()));
  require_completion(server.receives);
  EXPECT_TRUE(far.holds(1));
}

TEST_F(Endpoints, ModifyChangesTheMaskedFieldAlone) {
  DAT_EP_ATTR expected = param.ep_attr;
  for (const Count& count : kCounts) {
    param.ep_attr.*count.field = count.limit != nullptr && server_ia.limits.*count.limit < 5 ? 1 : 5;
  }
  for (const Count& changed : kCounts) {
    ASSERT_OK(modify(changed.mask));
    expected.*changed.field = param.ep_attr.*changed.field;
    const DAT_EP_ATTR got = query_endpoint(server).ep_attr;
    for (const Count& count : kCounts) EXPECT_EQ(got.*count.field, expected.*count.field) << changed.mask;
  }
  param.ep_attr.max_message_size = 100;
  param.ep_attr.max_rdma_size = 200;
  param.ep_attr.request_completion_flags = DAT_COMPLETION_UNSIGNALLED_FLAG;
  ASSERT_OK(modify(DAT_EP_FIELD_EP_ATTR_ALL));
  const DAT_EP_ATTR got = query_endpoint(server).ep_attr;
  EXPECT_EQ(got.max_message_size, 100U);
  EXPECT_EQ(got.max_rdma_size, 200U);

  establish(client, listener, server);
  for (int i = 0; i < 5; ++i) ASSERT_OK(server.receive(far.local()));
  EXPECT_DAT(DAT_INSUFFICIENT_RESOURCES, server.receive(far.local()));
  EXPECT_OK(server.write(far.local(), near.remote(), 0, DAT_COMPLETION_UNSIGNALLED_FLAG));
}

TEST_F(Endpoints, ModifyRefusesFieldsThatCannotChangeAndThenChangesNone) {
  param.ep_attr.max_recv_dtos = 5;
  for (const DAT_EP_PARAM_MASK fixed :
       {DAT_EP_FIELD_IA_HANDLE, DAT_EP_FIELD_EP_STATE, DAT_EP_FIELD_LOCAL_IA_ADDRESS_PTR, DAT_EP_FIELD_LOCAL_PORT_QUAL,
        DAT_EP_FIELD_REMOTE_IA_ADDRESS_PTR, DAT_EP_FIELD_REMOTE_PORT_QUAL, DAT_EP_FIELD_SRQ_HANDLE,
        DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE, DAT_EP_FIELD_ALL + 1}) {
    EXPECT_DAT(DAT_INVALID_PARAMETER, modify(fixed | DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS)) << fixed;
  }
#if DAT_VERSION_MAJOR > 1
  param.ep_attr.service_type = static_cast<DAT_SERVICE_TYPE>(DAT_IB_SERVICE_TYPE_UD);
  EXPECT_DAT(server_ia.advertises(DAT_IB_ATTR_UD) ? DAT_INVALID_PARAMETER : DAT_MODEL_NOT_SUPPORTED,
             modify(DAT_EP_FIELD_EP_ATTR_ALL));
#endif
  EXPECT_EQ(query_endpoint(server).ep_attr.max_recv_dtos, modest_attributes().max_recv_dtos);
}

TEST_F(Endpoints, ModifyKeepsPostedReceivesAndMovesThemToTheNewEvd) {
  needs(server_ia, Feature::kThreeSegments);
  const Evd moved = server_ia.make_evd(DAT_EVD_DTO_FLAG);
  DAT_LMR_TRIPLET halves[] = {far.local(0, 50), far.local(50, 50)};
  ASSERT_OK(dat_ep_post_recv(server, 2, halves, as_cookie(0), kNoFlags));
  ASSERT_OK(server.receive(far.local(100, 100), 1));
  param.ep_attr.max_recv_dtos = param.ep_attr.max_recv_iov = 1;
  param.ep_attr.recv_completion_flags = DAT_COMPLETION_SOLICITED_WAIT_FLAG;
  EXPECT_DAT(DAT_INVALID_STATE, modify(DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS));
  EXPECT_DAT(DAT_INVALID_STATE, modify(DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV));
  EXPECT_DAT(DAT_INVALID_STATE, modify(DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS));
  param.recv_evd_handle = DAT_HANDLE_NULL;
  EXPECT_DAT(DAT_INVALID_STATE, modify(DAT_EP_FIELD_RECV_EVD_HANDLE));
  param.ep_attr.max_recv_dtos = 200;
  param.recv_evd_handle = moved;
  ASSERT_OK(modify(DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS | DAT_EP_FIELD_RECV_EVD_HANDLE));

  establish(client, listener, server);
  for (uint64_t i = 0; i < 2; ++i) {
    ASSERT_OK(client.send(near.local(0, 100)));
    EXPECT_TRUE(completes(moved, i));
    EXPECT_TRUE(far.holds(1, 100 * i, 100));
  }
  EXPECT_TRUE(stays_empty(server.receives, {}));
}

TEST_F(Endpoints, ModifyMovesOneToAnotherZone) {
  Pz first = server_ia.make_pz();
  server = Endpoint(server_ia, {.pz = first});
  ASSERT_OK(modify(DAT_EP_FIELD_PZ_HANDLE));
  EXPECT_OK(first.free());
  establish(client, listener, server);
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(Endpoints, ResetKeepsTheReceivesOfOneThatNeverConnected) {
  ASSERT_OK(server.receive(far.local(), 3));
  ASSERT_OK(dat_ep_reset(server));
  establish(client, listener, server);
  ASSERT_OK(client.send(near.local()));
  EXPECT_TRUE(completes(server.receives, 3));
}

TEST_F(Endpoints, ResetMakesOneReusableInEitherRole) {
  const Listener reverse(client_ia);
  for (int round = 0; round < 4; ++round) {
    round % 2 == 0 ? establish(client, listener, server) : establish(server, reverse, client);
    ASSERT_TRUE(carries_data(client, server));
    ASSERT_OK(server.receive(far.local(), 3));
    ASSERT_OK(client.disconnect());
    for (const Endpoint* end : {&client, &server}) {
      ASSERT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, end->connections);
      ASSERT_OK(dat_ep_reset(*end));
      EXPECT_STATE(DAT_EP_STATE_UNCONNECTED, *end);
    }
    ASSERT_TRUE(completes(server.receives, 3, DAT_DTO_ERR_FLUSHED));
  }
}

TEST_F(Endpoints, StatusTellsWhetherEachQueueIsIdle) {
  needs(client_ia, Feature::kResends);
  const Buffer from(client_ia, kUnbufferedSize);
  const Buffer into(server_ia, kUnbufferedSize);
  establish(client, listener, server);
  EXPECT_EQ(busy_queues(client), "none");
  ASSERT_OK(client.receive(near.local()));
  EXPECT_EQ(busy_queues(client), "receives");
  ASSERT_OK(client.send(from.local()));
  EXPECT_EQ(busy_queues(client), "both");

  // Finished work counts as such before its event is taken.
  ASSERT_OK(server.receive(into.local()));
  ASSERT_OK(server.write(far.local(), near.remote(), 0, DAT_COMPLETION_SUPPRESS_FLAG));
  ASSERT_OK(server.send(far.local()));
  EXPECT_TRUE(eventually([&] { return busy_queues(client) == "none"; }));
  EXPECT_TRUE(eventually([&] { return busy_queues(server) == "none"; }));
  EXPECT_TRUE(completes(client.requests, 0));
  EXPECT_TRUE(completes(client.receives, 0));
}

TEST_F(Endpoints, RecvQueryCountsTheReceivesThatAreNotComplete) {
  EXPECT_NE(server_ia.provider.ep_recv_info_supported, 0);
  DAT_COUNT held = -1;
  DAT_COUNT span = -1;
  for (int i = 0; i < 3; ++i) ASSERT_OK(server.receive(far.local()));
  ASSERT_OK(dat_ep_recv_query(server, &held, &span));
  EXPECT_EQ(held, 3);
  EXPECT_EQ(span, 3);
  establish(client, listener, server);
  ASSERT_OK(client.send(near.local()));
  require_completion(server.receives);
  ASSERT_OK(dat_ep_recv_query(server, &held, nullptr));
  ASSERT_OK(dat_ep_recv_query(server, nullptr, &span));
  EXPECT_EQ(held, 2);
  EXPECT_EQ(span, 2);
}

struct Watermarks : Connected {
  void expect_one_soft_event() const {
    const DAT_EVENT event = require_event(server_ia.async_evd, DAT_ASYNC_ERROR_EP_BROKEN);
    EXPECT_EQ(event.event_data.asynch_error_event_data.dat_handle, server.ep.get());
    EXPECT_EQ(event.event_data.asynch_error_event_data.reason, DAT_SRQ_SOFT_HIGH_WATERMARK_EVENT);
    EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
  }
};

TEST_F(Watermarks, TheSoftOneFiresOncePerSetting) {
  ASSERT_OK(dat_ep_set_watermark(server, 2, DAT_WATERMARK_INFINITE));
  for (int i = 0; i < 2; ++i) ASSERT_OK(server.receive(far.local()));
  EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
  for (int i = 0; i < 2; ++i) ASSERT_OK(server.receive(far.local()));
  expect_one_soft_event();
  ASSERT_OK(dat_ep_set_watermark(server, 3, DAT_WATERMARK_INFINITE));
  expect_one_soft_event();
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, server);
}

TEST_F(Watermarks, TheSoftOneCanBeGivenAsAnAttribute) {
  for (const bool at_creation : {true, false}) {
    SCOPED_TRACE(at_creation ? "dat_ep_create" : "dat_ep_modify");
    EndpointOptions options;
    options.attributes.srq_soft_hw = at_creation ? 2 : 0;
    server = Endpoint(server_ia, options);
    DAT_EP_PARAM change{};
    change.ep_attr.srq_soft_hw = 2;
    if (!at_creation) REQUIRE_OK(dat_ep_modify(server, DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW, &change));
    for (int i = 0; i < 2; ++i) ASSERT_OK(server.receive(far.local()));
    EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
    ASSERT_OK(server.receive(far.local()));
    expect_one_soft_event();
  }
}

TEST_F(Watermarks, ASoftOneOfZeroAtCreationIsNone) {
  EndpointOptions options;
  options.attributes.srq_soft_hw = 0;
  reconnect({}, options);
  ASSERT_OK(server.receive(far.local()));
  EXPECT_TRUE(stays_empty(server_ia.async_evd));
}

TEST_F(Watermarks, TheHardOneBreaksTheConnection) {
  ASSERT_OK(dat_ep_set_watermark(server, DAT_WATERMARK_INFINITE, 2));
  for (uint64_t i = 0; i < 2; ++i) ASSERT_OK(server.receive(far.local(), i));
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, server);
  ASSERT_OK(server.receive(far.local(), 2));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_BROKEN, server.connections);
  for (uint64_t i = 0; i < 3; ++i) EXPECT_TRUE(completes(server.receives, i, DAT_DTO_ERR_FLUSHED));
  EXPECT_TRUE(connection_ends(client));
}

TEST_F(Watermarks, ReceivesThatHaveCompletedDoNotCount) {
  ASSERT_OK(dat_ep_set_watermark(server, 1, 1));
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK(server.receive(far.local()));
    ASSERT_OK(client.send(near.local()));
    require_completion(client.requests);
  }
  EXPECT_STATE(DAT_EP_STATE_CONNECTED, server);
  EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
}

TEST_F(Watermarks, ANegativeOneIsRefused) {
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_set_watermark(server, -2, DAT_WATERMARK_INFINITE));
  EXPECT_DAT(DAT_INVALID_PARAMETER, dat_ep_set_watermark(server, 0, -2));
  EXPECT_TRUE(carries_data(client, server));
  EXPECT_TRUE(stays_empty(server_ia.async_evd, {}));
}

}  // namespace
}  // namespace dapple::test
