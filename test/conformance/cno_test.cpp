// Consumer notification objects: waiting on many EVDs, proxy agents and descriptors.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <thread>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

DAT_EVD_HANDLE trigger_of(DAT_CNO_HANDLE cno) {
  DAT_EVD_HANDLE evd = DAT_HANDLE_NULL;
  REQUIRE_OK(dat_cno_wait(cno, as_timeout(kPatience), &evd));
  return evd;
}

bool stays_untriggered(DAT_CNO_HANDLE cno) {
  DAT_EVD_HANDLE evd = cno;
  return dat_cno_wait(cno, as_timeout(kQuietPeriod), &evd) == DAT_QUEUE_EMPTY && evd == DAT_HANDLE_NULL;
}

bool is_readable(int descriptor, Duration limit) {
  pollfd readable{.fd = descriptor, .events = POLLIN, .revents = 0};
  return poll(&readable, 1, static_cast<int>(limit.count() / 1000)) == 1 && readable.revents == POLLIN;
}

struct Agent {
  static void run(DAT_PVOID self, DAT_EVD_HANDLE evd) {
    Agent& agent = *static_cast<Agent*>(self);
    agent.evd = evd;
    if (agent.action) agent.action();
    ++agent.calls;
  }

  DAT_OS_WAIT_PROXY_AGENT proxy() { return {this, run}; }
  bool is_called(int times, Duration limit = kPatience) const {
    return eventually([&] { return calls == times; }, limit);
  }

  std::function<void()> action;
  std::atomic<DAT_EVD_HANDLE> evd = DAT_HANDLE_NULL;
  std::atomic<int> calls = 0;
};

struct Cnos : OneAdapter {
  Agent agent;
  Cno cno = ia.make_cno();
  Evd evd = ia.make_evd(DAT_EVD_SOFTWARE_FLAG, kQueueLength, cno);
  Evd other = ia.make_evd(DAT_EVD_SOFTWARE_FLAG, kQueueLength, cno);
};

TEST_F(Cnos, ATimeoutGivesQueueEmptyAndNoEvd) {
  const Clock::time_point start = Clock::now();
  EXPECT_TRUE(stays_untriggered(cno));
  EXPECT_TRUE(Clock::now() - start >= kQuietPeriod);
}

TEST_F(Cnos, AnyOfItsEvdsWakesTheWaiterAndKeepsTheEvent) {
  for (DAT_EVD_HANDLE source : {evd.get(), other.get()}) {
    CnoWaiter waiter(cno);
    ASSERT_OK(post_software_event(source, 5));
    ASSERT_OK(waiter.call.result());
    EXPECT_EQ(waiter.evd, source);
    EXPECT_EQ(value_of(next_event(source)), 5U);
  }
}

TEST_F(Cnos, ATriggerIsRememberedForOneWait) {
  ASSERT_OK(post_software_event(evd));
  EXPECT_EQ(trigger_of(cno), evd.get());
  EXPECT_TRUE(stays_untriggered(cno));
}

TEST_F(Cnos, OneTriggerWakesOneOfSeveralWaiters) {
  CnoWaiter first(cno);
  CnoWaiter second(cno);
  ASSERT_OK(post_software_event(evd));
  ASSERT_TRUE(eventually([&] { return first.call.returns_within({}) || second.call.returns_within({}); }));
  EXPECT_TRUE(first.call.stays_blocked() || second.call.stays_blocked());
  ASSERT_OK(post_software_event(other));
  EXPECT_OK(first.call.result());
  EXPECT_OK(second.call.result());
}

TEST_F(Cnos, AnEvdWithItsOwnWaiterDoesNotTrigger) {
  EvdWaiter waiter(evd);
  ASSERT_OK(post_software_event(evd));
  EXPECT_OK(waiter.call.result());
  EXPECT_TRUE(stays_untriggered(cno));
}

TEST_F(Cnos, ADisabledEvdDoesNotTrigger) {
  EXPECT_OK(dat_evd_disable(evd));
  EXPECT_OK(dat_evd_disable(evd));
  ASSERT_OK(post_software_event(evd));
  EXPECT_TRUE(stays_untriggered(cno));
  next_event(evd);
  EXPECT_OK(dat_evd_enable(evd));
  EXPECT_OK(dat_evd_enable(evd));
  ASSERT_OK(post_software_event(evd));
  EXPECT_EQ(trigger_of(cno), evd.get());
}

TEST_F(Cnos, AnUnwaitableEvdStillTriggers) {
  ASSERT_OK(dat_evd_set_unwaitable(evd));
  ASSERT_OK(post_software_event(evd));
  EXPECT_EQ(trigger_of(cno), evd.get());
}

TEST_F(Cnos, AnEvdCanMoveToAnotherOrToNone) {
  Cno second = ia.make_cno();
  ASSERT_OK(dat_evd_modify_cno(evd, second));
  ASSERT_OK(post_software_event(evd));
  EXPECT_EQ(trigger_of(second), evd.get());
  EXPECT_DAT(DAT_INVALID_STATE, second.free());
  ASSERT_OK(dat_evd_modify_cno(evd, DAT_HANDLE_NULL));
  EXPECT_OK(second.free());
  ASSERT_OK(post_software_event(evd));
  EXPECT_TRUE(stays_untriggered(cno));
}

TEST_F(Cnos, FreeingTheLastEvdWakesEveryWaiterWithNull) {
  CnoWaiter first(cno);
  CnoWaiter second(cno);
  ASSERT_OK(evd.free());
  EXPECT_TRUE(first.call.stays_blocked());
  ASSERT_OK(other.free());
  for (CnoWaiter* waiter : {&first, &second}) {
    EXPECT_OK(waiter->call.result());
    EXPECT_EQ(waiter->evd, DAT_HANDLE_NULL);
  }
  EXPECT_OK(cno.free());
}

TEST_F(Cnos, AFreedEvdIsNotReported) {
  ASSERT_OK(post_software_event(evd));
  ASSERT_OK(evd.free());
  DAT_EVD_HANDLE reported = this;
  dat_cno_wait(cno, 0, &reported);
  EXPECT_EQ(reported, DAT_HANDLE_NULL);
}

TEST_F(Cnos, AWaiterHoldsOffTheFree) {
  Cno lone = ia.make_cno();
  CnoWaiter waiter(lone);
  EXPECT_DAT(DAT_INVALID_STATE, lone.free());
  ASSERT_OK(dat_evd_modify_cno(evd, lone));
  ASSERT_OK(post_software_event(evd));
  EXPECT_OK(waiter.call.result());
}

TEST_F(Cnos, AWaiterCanBeCancelled) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan no longer sees the locks of a thread that was cancelled inside ppoll";
#endif
  DAT_EVD_HANDLE source = DAT_HANDLE_NULL;
  std::thread waiter([&] {
    dat_cno_wait(cno, DAT_TIMEOUT_INFINITE, &source);
    std::abort();
  });
  EXPECT_TRUE(stays_untriggered(cno));
  pthread_cancel(waiter.native_handle());
  waiter.join();
  EXPECT_OK(evd.free());
  EXPECT_OK(other.free());
  EXPECT_OK(cno.free());
}

TEST_F(Cnos, TriggerNamesTheLastEvdAndClears) {
  DAT_EVD_HANDLE last = this;
  ASSERT_OK(dat_cno_trigger(cno, &last));
  EXPECT_EQ(last, DAT_HANDLE_NULL);
  ASSERT_OK(post_software_event(evd));
  ASSERT_OK(post_software_event(other));
  ASSERT_OK(dat_cno_trigger(cno, &last));
  EXPECT_EQ(last, other.get());
  EXPECT_TRUE(stays_untriggered(cno));
}

TEST_F(Cnos, AnAgentFiresOnceAndIsThenDetached) {
  Cno with_agent;
  ASSERT_OK(dat_cno_create(ia, agent.proxy(), with_agent.out()));
  ASSERT_OK(dat_evd_modify_cno(evd, with_agent));
  ASSERT_OK(post_software_event(evd));
  ASSERT_TRUE(agent.is_called(1));
  EXPECT_EQ(agent.evd.load(), evd.get());
  ASSERT_OK(post_software_event(evd));
  EXPECT_FALSE(agent.is_called(2, kQuietPeriod));
  DAT_CNO_PARAM param{};
  ASSERT_OK(dat_cno_query(with_agent, DAT_CNO_FIELD_ALL, &param));
  EXPECT_EQ(param.proxy_type, DAT_PROXY_TYPE_NONE);
}

TEST_F(Cnos, AnAgentCanBeWithdrawn) {
  ASSERT_OK(dat_cno_modify_agent(cno, agent.proxy()));
  ASSERT_OK(dat_cno_modify_agent(cno, {}));
  ASSERT_OK(post_software_event(evd));
  EXPECT_FALSE(agent.is_called(1, kQuietPeriod));
}

TEST_F(Cnos, AnAgentMayDequeueAndAttachItselfAgain) {
  std::atomic<uintptr_t> taken = 0;
  agent.action = [&] {
    taken = value_of(try_dequeue(evd).value());
    EXPECT_OK(dat_cno_modify_agent(cno, agent.proxy()));
  };
  ASSERT_OK(dat_cno_modify_agent(cno, agent.proxy()));
  for (uintptr_t round = 1; round <= 3; ++round) {
    ASSERT_OK(post_software_event(evd, round));
    ASSERT_TRUE(agent.is_called(static_cast<int>(round)));
    EXPECT_EQ(taken.load(), round);
  }
}

TEST_F(Cnos, AnAgentMayFreeItsEvdsAndItsCno) {
  DAT_EVD_HANDLE source = evd;
  agent.action = [&] {
    EXPECT_OK(evd.free());
    EXPECT_OK(other.free());
    EXPECT_OK(cno.free());
  };
  ASSERT_OK(dat_cno_modify_agent(cno, agent.proxy()));
  ASSERT_OK(post_software_event(source));
  EXPECT_TRUE(agent.is_called(1));
}

// The server's receives trigger a CNO that has a descriptor.
struct CompletionCnos : Connected {
  CompletionCnos() {
    REQUIRE_OK(dat_cno_fd_create(server_ia, &descriptor, cno.out()));
    REQUIRE_OK(dat_evd_modify_cno(server.receives, cno));
  }

  void send_one(unsigned flags = 0) const {
    REQUIRE_OK(server.receive(far.local()));
    REQUIRE_OK(client.send(near.local(0, 8), 0, flags));
  }

  Agent agent;
  DAT_FD descriptor = -1;
  Cno cno;
};

TEST_F(CompletionCnos, EachMessageWakesTheWaiter) {
  for (int round = 0; round < 3; ++round) {
    CnoWaiter waiter(cno);
    send_one();
    ASSERT_OK(waiter.call.result());
    EXPECT_EQ(waiter.evd, server.receives);
    EXPECT_TRUE(try_dequeue(server.receives));
    require_completion(client.requests);
  }
}

TEST_F(CompletionCnos, AMessageTriggersAfterADirectWaitOnTheEvd) {
  EvdWaiter waiter(server.receives);
  send_one();
  ASSERT_OK(waiter.call.result());
  EXPECT_TRUE(stays_untriggered(cno));
  send_one();
  EXPECT_EQ(trigger_of(cno), server.receives);
}

TEST_F(CompletionCnos, AMessageTriggersAfterTheEvdIsEnabledAgain) {
  ASSERT_OK(dat_evd_disable(server.receives));
  send_one();
  require_completion(client.requests);
  EXPECT_TRUE(stays_untriggered(cno));
  poll_event(server.receives);
  ASSERT_OK(dat_evd_enable(server.receives));
  send_one();
  EXPECT_EQ(trigger_of(cno), server.receives);
}

TEST_F(CompletionCnos, OnlyASolicitedMessageTriggersWhereThatWasAskedFor) {
  needs(client_ia, Feature::kSelectiveWaking);
  EndpointOptions solicited;
  solicited.attributes.recv_completion_flags = DAT_COMPLETION_SOLICITED_WAIT_FLAG;
  reconnect({}, solicited);
  ASSERT_OK(dat_evd_modify_cno(server.receives, cno));
  send_one();
  require_completion(client.requests);
  EXPECT_FALSE(is_readable(descriptor, kQuietPeriod));
  send_one(DAT_COMPLETION_SOLICITED_WAIT_FLAG);
  EXPECT_EQ(trigger_of(cno), server.receives);
}

TEST_F(CompletionCnos, ConnectionEventsTrigger) {
  ASSERT_OK(dat_evd_modify_cno(server.connections, cno));
  ASSERT_OK(client.disconnect());
  EXPECT_EQ(trigger_of(cno), server.connections);
}

TEST_F(CompletionCnos, AnAgentHearsOfAMessageAndMayAnswerIt) {
  const Cno with_agent = server_ia.make_cno();
  agent.action = [&] {
    EXPECT_TRUE(try_dequeue(server.receives));
    EXPECT_OK(server.send(far.local(0, 8)));
  };
  ASSERT_OK(dat_cno_modify_agent(with_agent, agent.proxy()));
  ASSERT_OK(dat_evd_modify_cno(server.receives, with_agent));
  ASSERT_OK(client.receive(near.local(100, 8)));
  send_one();
  require_completion(client.receives);
  EXPECT_TRUE(near.holds(1, 100, 8));
  EXPECT_TRUE(agent.is_called(1));
}

TEST_F(CompletionCnos, TheDescriptorCanBePolledWithNoOtherCall) {
  for (int round = 0; round < 4; ++round) {
    EXPECT_FALSE(is_readable(descriptor, {}));
    send_one();
    ASSERT_TRUE(is_readable(descriptor, kPatience));
    EXPECT_TRUE(is_readable(descriptor, {}));
    DAT_EVD_HANDLE source = DAT_HANDLE_NULL;
    ASSERT_OK(round % 2 == 0 ? dat_cno_trigger(cno, &source) : dat_cno_wait(cno, 0, &source));
    EXPECT_EQ(source, server.receives);
    EXPECT_TRUE(try_dequeue(server.receives));
  }
}

TEST_F(CompletionCnos, TheDescriptorGivesEpollAnEdgeForEachTrigger) {
  const int epoll = epoll_create1(EPOLL_CLOEXEC);
  epoll_event watched{.events = EPOLLIN | EPOLLET, .data = {}};
  ASSERT_EQ(epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &watched), 0);
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(epoll_wait(epoll, &watched, 1, 0), 0);
    send_one();
    EXPECT_EQ(epoll_wait(epoll, &watched, 1, static_cast<int>(kPatience.count() / 1000)), 1);
    EXPECT_EQ(trigger_of(cno), server.receives);
    EXPECT_TRUE(try_dequeue(server.receives));
  }
  close(epoll);
}

TEST_F(CompletionCnos, FreeClosesTheDescriptor) {
  EXPECT_EQ(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
  ASSERT_OK(dat_evd_modify_cno(server.receives, DAT_HANDLE_NULL));
  ASSERT_OK(cno.free());
  EXPECT_EQ(fcntl(descriptor, F_GETFD), -1);
}

}  // namespace
}  // namespace dapple::test
