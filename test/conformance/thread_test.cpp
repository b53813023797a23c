// Many threads on the same objects. What these do not see in the results, TSan and ASan see.
#include <sched.h>

#include <vector>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

struct Threads : Connected {
  // Posts again for as long as the queue is full.
  static void insist(const std::function<DAT_RETURN()>& post) {
    DAT_RETURN result = DAT_SUCCESS;
    if (!eventually([&] { return DAT_GET_TYPE(result = post()) != DAT_INSUFFICIENT_RESOURCES; }))
      fail("the queue stays full");
    REQUIRE_OK(result);
  }

  // Fewer where each takes long.
  int rounds(int count) const { return is_software(client_ia) ? count / 8 : count; }
};

TEST_F(Threads, ManyPostToOneEndpointAndManyTakeFromItsEvd) {
  constexpr int kPosters = 3;
  constexpr int kTakers = 2;
  const auto each = static_cast<uint64_t>(rounds(1000));
  reconnect({.queue_length = static_cast<DAT_COUNT>(kPosters * each)});
  std::vector<std::atomic<int>> completions(kPosters * each);
  std::atomic<uint64_t> taken = 0;
  in_parallel(kPosters + kTakers, [&](int index) {
    if (index < kPosters) {
      const auto own = static_cast<uint64_t>(index);
      for (uint64_t i = 0; i < each; ++i) {
        insist([&] { return client.write(near.local(0, 100), far.remote(100 * own, 100), own * each + i); });
      }
      return;
    }
    uint64_t next_of[kPosters] = {};
    const auto takes_the_rest = [&] {
      while (const std::optional<DAT_EVENT> event = try_dequeue(client.requests)) {
        const uint64_t cookie = dto_of(*event).user_cookie.as_64;
        if (dto_of(*event).status != DAT_DTO_SUCCESS || cookie < next_of[cookie / each])
          fail("got " + describe(*event));
        next_of[cookie / each] = cookie + 1;
        ++completions.at(cookie);
        ++taken;
      }
      return taken >= completions.size();
    };
    EXPECT_TRUE(eventually(takes_the_rest, 2 * kPatience));
  });
  for (const std::atomic<int>& count : completions) ASSERT_EQ(count.load(), 1);
  for (size_t own = 0; own < kPosters; ++own) EXPECT_TRUE(far.holds(1, 100 * own, 100));
}

TEST_F(Threads, NoWakeUpIsLostInAPingPongWhileTheEvdsAreResized) {
  const int volleys = rounds(1600);
  std::atomic<int> playing = 2;
  ASSERT_OK(client.receive(near.local(0, 8)));
  ASSERT_OK(server.receive(far.local(0, 8)));
  in_parallel(3, [&](int index) {
    if (index == 2) {
      DAT_COUNT length = 0;
      EXPECT_TRUE(eventually(
          [&] {
            REQUIRE_OK(dat_evd_resize(server.receives, 8 + (length += 37) % 100));
            return playing == 0;
          },
          2 * kPatience));
      return;
    }
    const Endpoint& end = index == 0 ? client : server;
    const Buffer& page = index == 0 ? near : far;
    for (int volley = 0; volley < volleys; ++volley) {
      if (index == 0) REQUIRE_OK(end.send(page.local(8, 8), 0, DAT_COMPLETION_SUPPRESS_FLAG));
      require_completion(end.receives);
      REQUIRE_OK(end.receive(page.local(0, 8)));
      if (index == 1) REQUIRE_OK(end.send(page.local(8, 8), 0, DAT_COMPLETION_SUPPRESS_FLAG));
    }
    --playing;
  });
}

TEST_F(Threads, ObjectsComeAndGoBesideTraffic) {
  in_parallel(4, [&](int index) {
    for (int round = 0; round < rounds(120); ++round) {
      if (index == 0) {
        ASSERT_TRUE(carries_data(client, server));
        continue;
      }
      Pz zone = server_ia.make_pz();
      {
        const Cno cno = server_ia.make_cno();
        const Evd evd = server_ia.make_evd(DAT_EVD_DTO_FLAG, 4, cno);
        const Buffer buffer(server_ia, kPage, Buffer::kAllRights, zone);
        const Endpoint endpoint(
            server_ia, {.receives = evd, .requests = server.requests, .connections = server.connections, .pz = zone});
        REQUIRE_OK(endpoint.receive(buffer.local()));
      }
      REQUIRE_OK(zone.free());
    }
  });
}

TEST_F(Threads, OfTwoFreesExactlyOneWins) {
  needs(client_ia, Feature::kSharedQueues);
  for (int round = 0; round < rounds(40); ++round) {
    Buffer buffer(client_ia, kPage);
    Endpoint endpoint(client_ia);
    const std::pair<DAT_RETURN (*)(DAT_HANDLE), DAT_HANDLE> objects[] = {
        {dat_lmr_free, buffer.lmr.release()},           {dat_ep_free, endpoint.ep.release()},
        {dat_pz_free, client_ia.make_pz().release()},   {dat_evd_free, client_ia.make_evd(DAT_EVD_DTO_FLAG).release()},
        {dat_cno_free, client_ia.make_cno().release()}, {dat_srq_free, client_ia.make_srq(4).release()}};
    std::atomic<size_t> wins = 0;
    in_parallel(2, [&](int) {
      for (const auto& [free, handle] : objects) {
        const DAT_RETURN result = free(handle);
        wins += result == DAT_SUCCESS;
        EXPECT_DAT(result == DAT_SUCCESS ? DAT_SUCCESS : DAT_INVALID_HANDLE, result);
      }
    });
    ASSERT_EQ(wins.load(), std::size(objects));
  }
}

TEST_F(Threads, EveryPostThatRacesADisconnectOrAFreeCompletesOnce) {
  for (int round = 0; round < rounds(32); ++round) {
    constexpr uint64_t kMost = 400;
    reconnect({.queue_length = kMost});
    DAT_EP_HANDLE ep = client;
    std::atomic<uint64_t> posted = 0;
    in_parallel(2, [&](int index) {
      if (index == 1) {
        while (posted == 0) sched_yield();
        return REQUIRE_OK(round % 3 == 0 ? dat_ep_free(ep) : (round % 3 == 1 ? client : server).disconnect());
      }
      while (posted < kMost) {
        const DAT_RETURN result = client.write(near.local(0, 100), far.remote(), posted);
        if (result != DAT_SUCCESS && DAT_GET_TYPE(result) != DAT_INSUFFICIENT_RESOURCES) return;
        posted += result == DAT_SUCCESS;
        if (posted % 8 == 0 || result != DAT_SUCCESS) sched_yield();
      }
    });
    for (uint64_t cookie = 0; cookie < posted; ++cookie)
      ASSERT_EQ(next_completion(client.requests).user_cookie.as_64, cookie);
    ASSERT_TRUE(stays_empty(client.requests, {}));
  }
}

TEST_F(Threads, CallsThatRaceACloseEndInAnInvalidHandle) {
  needs(client_ia, Feature::kSharedQueues);
  for (int round = 0; round < rounds(24); ++round) {
    Pair pair;
    const Buffer buffer(pair.server_ia, kPage);
    const Srq srq = pair.server_ia.make_srq(4);
    DAT_IA_HANDLE ia = pair.server_ia;
    const std::function<DAT_RETURN()> calls[] = {
        [&] { return pair.server.receive(buffer.local()); },
        [&] { return post_shared_receive(srq, buffer.local()); },
        [&] {
          DAT_EVENT event;
          return dat_evd_dequeue(pair.server.receives, &event);
        },
        [&] {
          DAT_EVENT event;
          DAT_COUNT more = 0;
          return dat_evd_wait(pair.server.requests, 100, 1, &event, &more);
        },
        [&] {
          Pz zone;
          return dat_pz_create(ia, zone.out());
        },
    };
    constexpr int kCallers = std::size(calls);
    std::atomic<int> started = 0;
    in_parallel(kCallers + 1, [&](int index) {
      if (index == kCallers) {
        while (started < kCallers) sched_yield();
        return REQUIRE_OK(pair.server_ia.close());
      }
      ++started;
      const Clock::time_point deadline = Clock::now() + kPatience;
      while (DAT_GET_TYPE(calls[index]()) != DAT_INVALID_HANDLE) {
        ASSERT_TRUE(Clock::now() < deadline) << "call " << index;
        sched_yield();
      }
    });
  }
}

TEST_F(Threads, AdaptersOpenAndCloseSideBySide) {
  in_parallel(3, [&](int) {
    for (int round = 0; round < rounds(24); ++round) {
      Adapter ia;
      REQUIRE_OK(ia.pz.free());
      REQUIRE_OK(ia.close(DAT_CLOSE_GRACEFUL_FLAG));
    }
  });
  EXPECT_TRUE(carries_data(client, server));
}

TEST_F(Threads, ConnectsRejectsAndListenersChurn) {
  in_parallel(3, [&](int index) {
    for (int round = 0; round < rounds(80); ++round) {
      Listener own(server_ia);
      Endpoint active(client_ia);
      const Endpoint passive(server_ia);
      REQUIRE_OK(active.connect(own.address, own.qualifier));
      switch ((round + index) % 4) {
        case 0:
          REQUIRE_OK(passive.accept(own.next_request()));
          require_established(active, passive);
          break;
        case 1:
          REQUIRE_OK(reject(own.next_request()));
          require_event(active.connections, DAT_CONNECTION_EVENT_PEER_REJECTED);
          break;
        case 2:
          REQUIRE_OK(passive.accept(own.next_request()));
          REQUIRE_OK(active.ep.free());
          ASSERT_TRUE(eventually([&] { return state_of(passive) == DAT_EP_STATE_DISCONNECTED; }));
          break;
        default:
          REQUIRE_OK(own.psp.free());
          // On iWARP the caller's EVDs cannot be freed while its request waits for an answer.
          if (const auto late = try_dequeue(own.requests))
            REQUIRE_OK(reject(late->event_data.cr_arrival_event_data.cr_handle));
      }
    }
  });
  EXPECT_TRUE(carries_data(client, server));
}

}  // namespace
}  // namespace dapple::test
