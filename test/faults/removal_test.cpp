// The RDMA device is removed under a running program. Each program is a child, since the kernel ends a removal only
// when the device's last user has let go of it.
#include <future>

#include "test/faults/guest.hpp"
#include "test/faults/node.hpp"
#include "test/memory/footprint.hpp"
#include "test/support/child.hpp"
#include "test/support/expect.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {
namespace {

// Has the parent start the removal, and does not wait for it.
using Remove = std::function<void()>;

class DeviceRemoval : public testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure()) reset_fabric();
  }

  // The program closes what it opened. That lets the removal end, except that librdmacm holds on to a host's last
  // device until the process exits. `sequel` runs when the device is back: in the same process if that can be.
  static void survives(const std::function<void(const Remove&)>& program, const std::function<void()>& sequel = {}) {
    require_guest();
    const bool lets_go = adapter_under_test().find("cma") == std::string::npos;
    std::optional<Child> remover;  // First, because it cannot be killed while the program holds the device.
    Child child([&](const Channel& parent) {
      program([&] { parent.notify(); });
      parent.notify();
      if (!lets_go || !sequel) return;
      parent.await(2 * kShellPatience);
      sequel();
    });
    child.channel().await();
    remover.emplace([](const Channel&) { shell("rdma link delete ${DAPPLE_DRIVER}0"); });
    child.channel().await(2 * kPatience);
    ASSERT_EQ(remover->wait(kShellPatience), 0);
    reset_fabric();
    if (sequel && lets_go) child.channel().notify();
    EXPECT_EQ(child.wait(), 0);
    if (sequel && !lets_go) {
      EXPECT_EQ(Child([&](const Channel&) { sequel(); }).wait(), 0);
    }
  }
};

// Returns once the thread is inside its wait, which another wait on the same EVD shows.
std::future<DAT_RETURN> blocked_waiter(DAT_EVD_HANDLE evd) {
  std::future<DAT_RETURN> waiter = std::async(std::launch::async, [evd] {
    DAT_EVENT event{};
    DAT_COUNT more = 0;
    return dat_evd_wait(evd, as_timeout(kPatience), 1, &event, &more);
  });
  DAT_EVENT event{};
  if (!eventually([&] { return DAT_GET_TYPE(dat_evd_dequeue(evd, &event)) == DAT_INVALID_STATE; })) {
    fail("the waiter did not block");
  }
  return waiter;
}

// After the catastrophe a wait that finds nothing gives up, so this polls.
void drain(Node& node, size_t streams) {
  const auto all_settled = [&] {
    try {
      while (node.step(Duration(1))) {
      }
    } catch (const std::runtime_error& error) {
      if (std::string_view(error.what()).find("DAT_ABORT") == std::string_view::npos) throw;
    }
    return node.count(&Stream::settled) == streams;
  };
  if (!eventually(all_settled)) fail("a connection or an operation outlives the device");
}

void exchange_data() {
  Node node;
  const Stream& stream = node.connect(node.contact, {.rounds = 3});
  node.accept();
  node.finish(stream);
}

TEST_F(DeviceRemoval, IsReportedToAnIdleAdapterWhichThenClosesGracefully) {
  survives([](const Remove& remove) {
    Adapter ia;
    remove();
    require_event(ia.async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
    REQUIRE_OK(ia.pz.free());
    REQUIRE_OK(ia.close(DAT_CLOSE_GRACEFUL_FLAG));
  });
}

TEST_F(DeviceRemoval, BreaksConnectionsWakesWaitersAndLetsEverythingBeFreed) {
  survives([](const Remove& remove) {
    Pair pair;
    Buffer buffer(pair.server_ia, 4096);
    REQUIRE_OK(pair.server.receive(buffer.local(), 7));
    const Evd software = pair.client_ia.make_evd(DAT_EVD_SOFTWARE_FLAG);
    std::vector<std::future<DAT_RETURN>> waiters;
    for (DAT_EVD_HANDLE evd : {pair.client.receives, pair.listener.requests.get(), software.get()}) {
      waiters.push_back(blocked_waiter(evd));
    }

    remove();
    for (std::future<DAT_RETURN>& waiter : waiters) require_type(DAT_ABORT, waiter.get(), "a blocked wait");
    for (const Adapter* ia : {&pair.client_ia, &pair.server_ia}) {
      require_event(ia->async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
    }
    // The adapter that hears of it second may have been told by its peer before.
    const int client_ending = poll_event(pair.client.connections).event_number;
    const int server_ending = poll_event(pair.server.connections).event_number;
    if (client_ending != DAT_CONNECTION_EVENT_BROKEN && server_ending != DAT_CONNECTION_EVENT_BROKEN) {
      fail("the connection ended as " + event_name(client_ending) + " and " + event_name(server_ending));
    }
    const DAT_EVENT flush = poll_event(pair.server.receives);
    if (dto_of(flush).status != DAT_DTO_ERR_FLUSHED || dto_of(flush).user_cookie.as_64 != 7) fail(describe(flush));

    REQUIRE_OK(pair.client.ep.free());
    REQUIRE_OK(pair.server.ep.free());
    REQUIRE_OK(pair.listener.psp.free());
    REQUIRE_OK(buffer.lmr.free());
    REQUIRE_OK(pair.server_ia.pz.free());
    REQUIRE_OK(pair.client_ia.close());
    REQUIRE_OK(pair.server_ia.close());
  });
}

TEST_F(DeviceRemoval, InMidTransferCompletesEveryOperationAndTheDeviceServesAgainWhenItIsBack) {
  survives(
      [](const Remove& remove) {
        Node node;
        const Stream& busy = node.connect(node.contact, {.rounds = kEndless});
        node.accept();
        node.advance(busy, 3);
        const Stream& unanswered = node.connect(node.contact);
        DAT_CR_HANDLE held = node.next_request();

        remove();
        drain(node, 3);
        require_event(node.ia.async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
        if (busy.ending() != DAT_CONNECTION_EVENT_BROKEN) fail("the stream ended as " + event_name(*busy.ending()));
        if (unanswered.established()) fail("a request that nobody accepted was established");
        REQUIRE_OK(dat_cr_reject(held, 0, nullptr));
        REQUIRE_OK(node.ia.close());
      },
      exchange_data);
}

TEST_F(DeviceRemoval, FailsLaterCallsAndLeaksNoDescriptor) {
  survives([](const Remove& remove) {
    exchange_data();
    const long descriptors = count_descriptors();
    {
      const Adapter ia;
      const Listener listener(ia);
      const Endpoint ep(ia);
      remove();
      require_event(ia.async_evd, DAT_ASYNC_ERROR_IA_CATASTROPHIC);
      if (ep.connect(listener.address, listener.qualifier) == DAT_SUCCESS &&
          poll_event(ep.connections).event_number == DAT_CONNECTION_EVENT_ESTABLISHED) {
        fail("a connection was made without a device");
      }
      DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
      DAT_IA_HANDLE another = DAT_HANDLE_NULL;
      if (dat_ia_open(adapter_under_test().data(), 8, &async_evd, &another) == DAT_SUCCESS) fail("it still opens");
    }
    if (count_descriptors() > descriptors) fail("descriptors are left open");
  });
}

}  // namespace
}  // namespace dapple::test
