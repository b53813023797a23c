// What a program must see whatever the driver's habits. test/drivers/with-profile runs this under each profile.
#include <dlfcn.h>
#include <sys/resource.h>

#include <array>
#include <future>
#include <vector>

#include "test/conformance/profile.hpp"
#include "test/drivers/profiles.hpp"
#include "test/memory/locked_allocator.hpp"
#include "test/memory/scene.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/child.hpp"
#include "test/support/expect.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {
namespace {

constexpr size_t kSize = 4096;

template <typename Function>
Function* shim_function(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) fail("the shim is not loaded; use test/drivers/with-profile");
  return reinterpret_cast<Function*>(function);
}

class Injection {
 public:
  explicit Injection(Fault fault) { inject_(fault); }
  Injection(const Injection&) = delete;
  ~Injection() { inject_(Fault::none); }

 private:
  void (*inject_)(Fault) = shim_function<void(Fault)>("dapple_shim_inject");
};

class Driver : public testing::Test, public Pair {
 protected:
  Buffer near{client_ia, kSize};
  Buffer far{server_ia, kSize};
};

TEST_F(Driver, IsRecognised) {
  const std::string_view name = chosen_profile()->name;
  EXPECT_EQ(client_ia.named_attribute("DAPL_DRIVER"), name.substr(0, name.find('-')));
}

TEST_F(Driver, FreesARegionWithNoHeapCallAndKillsItsKey) {
  EXPECT_EQ(server_ia.named_attribute("DAPL_LMR_FREE"), "direct");
  Buffer local_only(server_ia, kSize, DAT_MEM_PRIV_LOCAL_WRITE_FLAG | DAT_MEM_PRIV_REMOTE_READ_FLAG);
  const long before = count_heap_calls_of_this_thread();
  const DAT_RETURN results[] = {far.lmr.free(), local_only.lmr.free()};
  EXPECT_EQ(count_heap_calls_of_this_thread(), before);
  for (const DAT_RETURN result : results) EXPECT_OK(result);
  far.fill(1);
  ASSERT_OK(client.read(near.local(), far.remote()));
  EXPECT_NE(next_completion(client.requests).status, DAT_DTO_SUCCESS);
  EXPECT_TRUE(near.untouched());
}

// Enough of them to go round any ring of buffers several times.
TEST_F(Driver, CopiesEveryShortSendAsItIsPostedWhateverItsSegmentsAndKeys) {
  const auto most_segments = static_cast<size_t>(std::min(client_ia.limits.max_iov_segments_per_dto, 3));
  std::array<uint8_t, 64> unregistered{};
  constexpr size_t kBurst = 16;
  for (size_t first = 0; first < 20 * kBurst; first += kBurst) {
    const auto length_of = [](size_t message) { return message % 65; };
    for (size_t i = 0; i < kBurst; ++i) ASSERT_OK(server.receive(far.local(i * 64, 64), i));
    for (size_t message = first; message < first + kBurst; ++message) {
      const size_t length = length_of(message);
      const size_t count = 1 + message % most_segments;
      fill_pattern({unregistered.data(), length}, message);
      std::vector<DAT_LMR_TRIPLET> segments;
      for (size_t i = 0; i < count; ++i) {
        segments.push_back(
            segment(&unregistered[i * length / count], (i + 1) * length / count - i * length / count, 0));
      }
      ASSERT_OK(dat_ep_post_send(client, static_cast<DAT_COUNT>(count), segments.data(), as_cookie(message),
                                 DAT_COMPLETION_DEFAULT_FLAG));
      unregistered.fill(0);
    }
    for (size_t i = 0; i < kBurst; ++i) {
      ASSERT_TRUE(completes(client.requests, first + i));
      ASSERT_EQ(require_completion(server.receives).transfered_length, length_of(first + i));
      ASSERT_TRUE(far.holds(first + i, i * 64, length_of(first + i))) << first + i;
    }
  }
}

TEST_F(Driver, ReadsIntoMemoryThatNoPeerMayWrite) {
  far.fill(1);
  for (const unsigned remote : {0U, unsigned{DAT_MEM_PRIV_REMOTE_READ_FLAG}}) {
    const Buffer sink(client_ia, kSize, DAT_MEM_PRIV_LOCAL_WRITE_FLAG | remote);
    ASSERT_OK(client.read(sink.local(), far.remote()));
    ASSERT_TRUE(completes(client.requests, 0));
    EXPECT_TRUE(sink.holds(1));
  }
}

TEST_F(Driver, MakesAnEndpointAsDeepAsItAdvertises) {
  EndpointOptions deepest;
  deepest.attributes.max_request_dtos = client_ia.limits.max_dto_per_ep;
  deepest.attributes.max_request_iov = 1;
  deepest.attributes.max_rdma_write_iov = deepest.attributes.max_rdma_read_iov = 1;
  const Endpoint deep(client_ia, deepest);
  const Endpoint peer(server_ia);
  establish(deep, listener, peer);
  ASSERT_OK(deep.write(near.local(), far.remote()));
  EXPECT_TRUE(completes(deep.requests, 0));
}

TEST_F(Driver, OffersOnlyWindowsThatCanBeMade) {
  Rmr for_zone;
  Rmr for_endpoint;
  EXPECT_OK(dat_rmr_create(client_ia.pz, for_zone.out()));
  const bool has_windows = is_soft_roce(client_ia) && (chosen_profile()->windows == WindowClaims::as_they_are ||
                                                       chosen_profile()->windows == WindowClaims::uncounted);
  EXPECT_EQ(client_ia.provider.rmr_scope_supported, has_windows ? DAT_RMR_SCOPE_ANY : DAT_RMR_SCOPE_PZ);
  EXPECT_EQ(dat_rmr_create_for_ep(client_ia.pz, for_endpoint.out()) == DAT_SUCCESS, has_windows);
}

TEST_F(Driver, ReportsAPollThatFails) {
  const Capture errors;
  {
    const Injection injection(Fault::failing_poll);
    ASSERT_OK(client.write(near.local(), far.remote()));
    ASSERT_TRUE(eventually(
        [&] { return try_dequeue(client.requests) || errors.text().find("failed to read") != std::string::npos; }));
  }
  EXPECT_EVENT(DAT_CONNECTION_EVENT_BROKEN, client.connections);
  EXPECT_EVENT(DAT_ASYNC_ERROR_EVD_OVERFLOW, client_ia.async_evd);
}

TEST_F(Driver, HoldsUpNoOtherCallWhileItDestroysAQueuePair) {
  const auto destructions = shim_function<int()>("dapple_shim_destructions");
  const int before = destructions();
  const Endpoint next_client(client_ia);
  const Endpoint next_server(server_ia);
  std::future<DAT_RETURN> freeing;
  {
    const Injection injection(Fault::slow_destruction);
    freeing = std::async(std::launch::async, [&] { return client.ep.free(); });
    ASSERT_TRUE(eventually([&] { return destructions() > before; }));
    const Buffer fresh(client_ia, kSize);
    establish(next_client, listener, next_server);
    ASSERT_OK(next_client.write(fresh.local(), far.remote()));
    EXPECT_TRUE(completes(next_client.requests, 0));
    EXPECT_EQ(freeing.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  }
  EXPECT_OK(freeing.get());
}

TEST_F(Driver, FlushesPostsToAQueuePairThatHasStoppedUnnoticed) {
  ASSERT_OK(client.write(near.local(), far.remote(), 1));
  {
    const Injection injection(Fault::stop_at_post);
    ASSERT_OK(client.write(near.local(), far.remote(), 2));
  }
  ASSERT_OK(client.write(near.local(), far.remote(), 3));
  ASSERT_OK(client.receive(near.local(), 4));
  EXPECT_EQ(next_completion(client.requests).user_cookie.as_64, 1U);
  EXPECT_TRUE(completes(client.requests, 2, DAT_DTO_ERR_FLUSHED));
  EXPECT_TRUE(completes(client.requests, 3, DAT_DTO_ERR_FLUSHED));
  EXPECT_TRUE(completes(client.receives, 4, DAT_DTO_ERR_FLUSHED));
  EXPECT_STATE(DAT_EP_STATE_DISCONNECTED, client);
}

TEST(DriverConnections, AreClosedBeforeTheirQueuePairsAreStopped) {
  const auto resets = shim_function<int()>("dapple_shim_resets");
  const Pair pair;
  const int before = resets();
  ASSERT_OK(pair.client.disconnect(DAT_CLOSE_GRACEFUL_FLAG));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, pair.client.connections);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, pair.server.connections);
  if (chosen_profile()->fabric == Fabric::iwarp) {
    EXPECT_EQ(resets(), before);
  }
}

TEST(DriverConnections, ReachAPeerWhoseGoodbyeOvertakesItsConfirmation) {
  if (chosen_profile()->fabric == Fabric::iwarp || provider_of(Adapter()) != Provider::kRdmaCm) {
    GTEST_SKIP() << "only InfiniBand's connection manager has such a confirmation";
  }
  const Adapter ia;
  const Listener listener(ia);
  const Endpoint active(ia);
  const Endpoint passive(ia);
  const Injection injection(Fault::hidden_establishment);
  ASSERT_OK(active.connect(listener.address, listener.qualifier));
  ASSERT_OK(passive.accept(listener.next_request()));
  ASSERT_EVENT(DAT_CONNECTION_EVENT_ESTABLISHED, active.connections);
  ASSERT_OK(active.disconnect());
  EXPECT_EVENT(DAT_CONNECTION_EVENT_ESTABLISHED, passive.connections);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, passive.connections);
}

TEST(DriverConnections, UseThePartitionsFullMembership) {
  const Setting partition("DAPL_IB_PKEY", chosen_profile()->fabric == Fabric::infiniband ? "0x0001" : "0x7fff");
  const Pair pair;
  const Buffer near(pair.client_ia, kSize);
  const Buffer far(pair.server_ia, kSize);
  ASSERT_OK(pair.client.write(near.local(), far.remote()));
  EXPECT_TRUE(completes(pair.client.requests, 0));
}

TEST(DriverMemory, BlamesTheLockedMemoryLimitWhereThatIsTheCause) {
  const Capture errors;
  Child child([](const Channel&) {
    const rlimit limit{1 << 20, 1 << 20};
    // Root has no limit.
    if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || setuid(65534) != 0) fail_system("becoming a user");
    const Adapter ia;
    std::vector<char> memory(2 * limit.rlim_cur);
    Lmr lmr;
    const DAT_RETURN result =
        dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory.data()}, memory.size(), ia.pz, DAT_MEM_PRIV_ALL_FLAG,
                       DAT_VA_TYPE_VA, lmr.out(), nullptr, nullptr, nullptr, nullptr);
    if (DAT_GET_TYPE(result) != DAT_INSUFFICIENT_RESOURCES) fail(result_name(result));
  });
  EXPECT_EQ(child.wait(), 0) << errors.text();
  EXPECT_NE(errors.text().find("RLIMIT_MEMLOCK"), std::string::npos) << errors.text();
}

}  // namespace
}  // namespace dapple::test
