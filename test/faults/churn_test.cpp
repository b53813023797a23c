// Connects, rejects, cancellations and listeners racing one another in one process. Made for the sanitizers.
#include <atomic>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "test/faults/guest.hpp"
#include "test/faults/node.hpp"
#include "test/memory/footprint.hpp"
#include "test/support/expect.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {
namespace {

constexpr int kCallers = 3;
constexpr int kAnswerers = 2;

// Attempts of each caller. The emulated guest is that much slower.
int attempts() { return adapter_under_test() == "ofa-v2-shm" ? 800 : 40; }

void dawdle(std::minstd_rand& random) {
  if (random() % 2 == 0) std::this_thread::sleep_for(Duration(random() % 500));
}

// A listener that moves from qualifier to qualifier, and answers each request at random with the data that it brought.
class FickleServer {
 public:
  Contact contact() const { return {ia.address(), qualifier_}; }

  void move_until(const std::atomic<bool>& done) {
    std::minstd_rand random;
    for (int seen = answered_; !done; seen = answered_) {
      // Paced by the answers, so that on a machine of any speed some requests get through and some do not.
      const int enough = seen + static_cast<int>(random() % 8);
      if (!eventually([&] { return done || answered_ >= enough; })) fail("no request arrives");
      REQUIRE_OK(psp_.free());
      dawdle(random);
      qualifier_ = listen_privately(ia, requests_, psp_);
    }
  }

  void answer_until(const std::atomic<bool>& done, unsigned seed) {
    std::minstd_rand random(seed);
    std::deque<Endpoint> accepted;
    while (!done) {
      const std::optional<DAT_EVENT> event = try_dequeue(requests_);
      if (!event) {
        std::this_thread::sleep_for(Duration(100));
        continue;
      }
      DAT_CR_HANDLE request = event->event_data.cr_arrival_event_data.cr_handle;
      std::string data = private_data_of(request);
      dawdle(random);
      if (random() % 3 == 0) {
        REQUIRE_OK(dat_cr_reject(request, static_cast<DAT_COUNT>(data.size()), data.data()));
      } else {
        REQUIRE_OK(accepted.emplace_back(ia, EndpointOptions{.queue_length = 4}).accept(request, data));
        if (random() % 4 == 0) REQUIRE_OK(accepted.back().ep.free());
        if (accepted.size() > 4) accepted.pop_front();
      }
      ++answered_;
    }
  }

  void shut_down() {
    REQUIRE_OK(psp_.free());
    while (const std::optional<DAT_EVENT> event = try_dequeue(requests_)) {
      REQUIRE_OK(dat_cr_reject(event->event_data.cr_arrival_event_data.cr_handle, 0, nullptr));
    }
    REQUIRE_OK(requests_.free());
  }

  Adapter ia;

 private:
  // Short, so that it is sometimes full.
  Evd requests_ = ia.make_evd(DAT_EVD_CR_FLAG, 2);
  Psp psp_;
  std::atomic<DAT_CONN_QUAL> qualifier_ = listen_privately(ia, requests_, psp_);
  std::atomic<int> answered_ = 0;
};

using Tally = std::map<int, int>;

enum class Manner : uint8_t { waits, waits_briefly, disconnects, frees, count };

// Takes the events of one attempt, which must be its own and end in exactly one way. Returns the first.
int follow(const Endpoint& ep, const std::string& token, Manner manner) {
  const DAT_EVENT first = next_event(ep.connections);
  if (first.event_data.connect_event_data.ep_handle != ep.ep.get()) fail("an event names another endpoint");
  switch (first.event_number) {
    case DAT_CONNECTION_EVENT_ESTABLISHED:
    case DAT_CONNECTION_EVENT_PEER_REJECTED:
      if (!private_data_of(first).starts_with(token)) fail("an answer reached another attempt than " + token);
      break;
    case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
      break;
    // The kernel's iWARP layer drops, with no answer, a request that is on its way up when the listener closes.
    case DAT_CONNECTION_EVENT_UNREACHABLE:
      if (!is_iwarp_guest()) fail("attempt " + token + " ended as " + describe(first));
      break;
    default:
      if (!(first.event_number == DAT_CONNECTION_EVENT_TIMED_OUT && manner == Manner::waits_briefly) &&
          !(first.event_number == DAT_CONNECTION_EVENT_DISCONNECTED && manner == Manner::disconnects)) {
        fail("attempt " + token + " ended as " + describe(first));
      }
  }
  if (first.event_number == DAT_CONNECTION_EVENT_ESTABLISHED) {
    REQUIRE_OK(ep.disconnect());
    require_event(ep.connections, DAT_CONNECTION_EVENT_DISCONNECTED);
  }
  if (const auto extra = try_dequeue(ep.connections)) fail("attempt " + token + " also got " + describe(*extra));
  return first.event_number;
}

Tally call(const Adapter& ia, const FickleServer& server, unsigned seed) {
  std::minstd_rand random(seed);
  Tally tally;
  std::optional<Endpoint> ep;
  for (int attempt = 0; attempt < attempts(); ++attempt) {
    const auto manner = static_cast<Manner>(random() % static_cast<unsigned>(Manner::count));
    const std::string token = std::to_string(seed) + "/" + std::to_string(attempt) + ".";
    const DAT_TIMEOUT timeout =
        manner == Manner::waits_briefly ? static_cast<DAT_TIMEOUT>(1 + random() % 1000) : DAT_TIMEOUT_INFINITE;
    if (!ep) ep.emplace(ia, EndpointOptions{.queue_length = 4});
    const Contact contact = server.contact();
    REQUIRE_OK(ep->connect(contact.address, contact.qualifier, token, timeout));
    dawdle(random);
    if (manner == Manner::frees) {
      REQUIRE_OK(ep->ep.free());
      ep.reset();
      continue;
    }
    if (manner == Manner::disconnects) REQUIRE_OK(ep->disconnect());
    ++tally[follow(*ep, token, manner)];
    REQUIRE_OK(dat_ep_reset(*ep));
  }
  return tally;
}

// Sets a flag however its scope is left, so that a failure in one thread does not leave the others running.
struct Finish {
  ~Finish() { done = true; }
  std::atomic<bool>& done;
};

Tally churn(const Adapter& ia, FickleServer& server) {
  std::atomic<bool> done = false;
  std::vector<std::future<void>> servers;
  Tally total;
  {
    const Finish finish{done};
    servers.push_back(std::async(std::launch::async, [&] { server.move_until(done); }));
    for (unsigned seed = 1; seed <= kAnswerers; ++seed) {
      servers.push_back(std::async(std::launch::async, [&, seed] { server.answer_until(done, seed * 1000); }));
    }
    std::vector<std::future<Tally>> callers;
    for (unsigned seed = 1; seed <= kCallers; ++seed) {
      callers.push_back(std::async(std::launch::async, [&, seed] { return call(ia, server, seed); }));
    }
    for (std::future<Tally>& caller : callers) {
      for (const auto& [outcome, times] : caller.get()) total[outcome] += times;
    }
  }
  for (std::future<void>& thread : servers) thread.get();
  return total;
}

TEST(Churn, EveryAttemptEndsOnceWithItsOwnAnswerAndNothingIsLeft) {
  { const Pair first_use; }
  const long descriptors = count_descriptors();
  {
    Adapter client_ia;
    FickleServer server;
    Tally tally = churn(client_ia, server);
    for (const int outcome : {DAT_CONNECTION_EVENT_ESTABLISHED, DAT_CONNECTION_EVENT_PEER_REJECTED}) {
      EXPECT_GT(tally[outcome], 0) << "no attempt ended as " << event_name(outcome);
    }
    server.shut_down();
    establish(Endpoint(client_ia), Listener(server.ia), Endpoint(server.ia));
    for (Adapter* ia : {&client_ia, &server.ia}) {
      EXPECT_TRUE(stays_empty(ia->async_evd));
      EXPECT_OK(ia->pz.free());
      EXPECT_OK(ia->close(DAT_CLOSE_GRACEFUL_FLAG));
    }
  }
  EXPECT_EQ(count_descriptors(), descriptors);
}

TEST(Churn, AnAdapterClosesAtAnyPointOfItsConnections) {
  std::minstd_rand random;
  Node steady(2 * attempts() / 10);
  for (int trial = 0; trial < attempts() / 10; ++trial) {
    Node fleeting;
    const Plan plan{.rounds = kEndless, .largest_message = 4096};
    const Stream& outgoing = steady.connect(fleeting.contact, plan);
    fleeting.connect(steady.contact, plan);
    const Stream& incoming = steady.accept();
    if (random() % 4 != 0) fleeting.accept();
    for (auto steps = random() % 12; steps > 0; --steps) {
      steady.step(Duration(100));
      fleeting.step(Duration(100));
    }
    ASSERT_OK(fleeting.ia.close());
    steady.settle(outgoing);
    steady.settle(incoming);
  }
  const Stream& stream = steady.connect(steady.contact, {.rounds = 3});
  steady.accept();
  steady.finish(stream);
}

}  // namespace
}  // namespace dapple::test
