// The management-datagram agent and the path query, against faults. The script `path` has the real subnet manager.
#include <gtest/gtest.h>
#include <pthread.h>

#include <cerrno>
#include <future>

#include "dtest/fabric/subnet.hpp"
#include "test/tools/fake_umad.hpp"
#include "test/tools/thrown.hpp"

namespace dapple::test {
namespace {

using namespace tools;

constexpr std::size_t kHeaderSize = 24;
constexpr std::size_t kMethodAt = 3;
constexpr std::size_t kStatusAt = 4;
constexpr std::size_t kKernelsIdAt = 8;
constexpr std::size_t kRecordAt = 56;
constexpr MadAgent::Destination kManager{1, 0, 0};

// Beyond the suite's time limit, so a wait that only its deadline ends cannot pass.
constexpr MadAgent::Patience kEndless{3600, 0};

Datagram answer_to(Datagram request, std::uint8_t mark = 0) {
  request[kMethodAt] |= 0x80;
  request[kKernelsIdAt] = 0x5a;
  request.back() = mark;
  return request;
}

class Agent : public testing::Test {
 protected:
  MadAgent::Transaction send(const MadAgent::Patience& patience = kEndless) {
    return agent_.send(kManager, Datagram(kHeaderSize, 1), patience);
  }
  const Datagram& sent(std::size_t index) const { return umad_.sent.at(index).datagram; }

  std::future<int> wait_elsewhere(MadAgent::Transaction transaction) {
    auto error = std::async(std::launch::async, [=, this] { return agent_.receive(transaction).error; });
    EXPECT_EQ(error.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    return error;
  }

  FakeUmad umad_;
  MadAgent agent_{"hca0", 1, 3, 2};
};

TEST(AgentLife, EachRegistrationOwnsItsResources) {
  FakeUmad umad;
  {
    const MadAgent first("hca0", 1, 3, 2);
    {
      const MadAgent second("hca0", 1, 4, 1);
      EXPECT_EQ(umad.open_ports, 2);
      EXPECT_EQ(umad.registrations, 2);
    }
    EXPECT_EQ(umad.open_ports, 1);
    EXPECT_EQ(umad.registrations, 1);
  }
  EXPECT_EQ(umad.open_ports, 0);
  EXPECT_EQ(umad.registrations, 0);
}

void expect_unwinding(const FakeUmad& umad, const char* cause) {
  EXPECT_TRUE(throws<NoManagementAccess>([] { MadAgent("hca0", 1, 3, 2); }, cause));
  EXPECT_EQ(umad.open_ports, 0);
  EXPECT_EQ(umad.registrations, 0);
}

TEST(AgentLife, UnwindsIfThePortDoesNotOpen) {
  FakeUmad umad;
  umad.open_error = EACCES;
  expect_unwinding(umad, "for root only");
  umad.open_error = ENOENT;
  expect_unwinding(umad, "ib_umad module");
}

TEST(AgentLife, UnwindsIfRegistrationFails) {
  FakeUmad umad;
  umad.register_error = EINVAL;
  expect_unwinding(umad, "cannot register");
}

TEST(AgentLife, UnwindsIfItsThreadDoesNotStart) {
  const FakeUmad umad;
  pthread_attr_t usual;
  pthread_attr_t impossible;
  ASSERT_EQ(pthread_getattr_default_np(&usual), 0);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  expect_unwinding(umad, "cannot start a thread");
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&impossible);
  pthread_attr_destroy(&usual);
}

TEST_F(Agent, MatchesRepliesByTransactionId) {
  const MadAgent::Transaction transactions[] = {send(), send(), send()};
  for (const std::uint8_t i : {2, 0, 1}) umad_.deliver(answer_to(sent(i), i));
  for (std::uint8_t i = 0; i < 3; ++i) {
    const MadAgent::Reply reply = agent_.receive(transactions[i]);
    EXPECT_EQ(reply.error, 0);
    EXPECT_EQ(reply.datagram, answer_to(sent(i), i));
  }
}

TEST_F(Agent, IgnoresStrangersRequestsAndDuplicates) {
  const MadAgent::Transaction transaction = send();
  const MadAgent::Transaction last = send();
  Datagram stranger = answer_to(sent(0), 1);
  stranger[kKernelsIdAt + 4] ^= 1;
  for (const Datagram& datagram :
       {stranger, sent(0), answer_to(sent(0), 2), answer_to(sent(0), 3), answer_to(sent(1))}) {
    umad_.deliver(datagram);
  }
  EXPECT_EQ(agent_.receive(last).error, 0);
  EXPECT_EQ(agent_.receive(transaction).datagram, answer_to(sent(0), 2));
  EXPECT_EQ(agent_.receive(transaction).error, ENOENT);
}

TEST_F(Agent, AFailedSendComesBackWithItsStatus) {
  umad_.send_error = ENOBUFS;
  EXPECT_EQ(agent_.receive(send()).error, ENOBUFS);
  umad_.send_error = 0;
  umad_.on_send = [&](const Datagram& request) { umad_.deliver(answer_to(request)); };
  EXPECT_EQ(agent_.receive(send()).error, 0);
}

TEST_F(Agent, ATimeOutFromTheKernelComesBackWithItsStatus) {
  const MadAgent::Transaction transaction = send({3600, 2});
  EXPECT_EQ(umad_.sent[0].timeout_ms, 3600'000);
  EXPECT_EQ(umad_.sent[0].retries, 2);
  umad_.deliver({sent(0).begin(), sent(0).begin() + kHeaderSize}, ETIMEDOUT);
  EXPECT_EQ(agent_.receive(transaction).error, ETIMEDOUT);
}

TEST_F(Agent, ASendThatVanishesTimesOut) { EXPECT_EQ(agent_.receive(send({0.01, 1})).error, ETIMEDOUT); }

TEST_F(Agent, CancellingEndsThatWaitAlone) {
  const MadAgent::Transaction cancelled = send();
  std::future<int> first = wait_elsewhere(cancelled);
  std::future<int> second = wait_elsewhere(send());
  agent_.cancel(cancelled);
  EXPECT_EQ(first.get(), ECANCELED);
  umad_.deliver(answer_to(sent(0)));
  umad_.deliver(answer_to(sent(1)));
  EXPECT_EQ(second.get(), 0);
}

TEST_F(Agent, CancellingBeforeTheWaitEndsItToo) {
  const MadAgent::Transaction transaction = send();
  agent_.cancel(transaction);
  EXPECT_EQ(agent_.receive(transaction).error, ECANCELED);
}

TEST_F(Agent, RefusesToSendLessThanAHeaderOrMoreThanADatagram) {
  for (const std::size_t size : {0, 23, 257}) {
    EXPECT_TRUE(throws<Failure>([&] { agent_.send(kManager, Datagram(size), kEndless); }, "24 to 256 bytes"));
  }
  EXPECT_TRUE(umad_.sent.empty());
  agent_.send(kManager, Datagram(24), kEndless);
  EXPECT_EQ(umad_.sent.size(), 1U);
}

TEST_F(Agent, RefusesAReplyShorterThanAHeader) {
  const MadAgent::Transaction transaction = send();
  const Datagram answer = answer_to(sent(0));
  umad_.deliver({});
  umad_.deliver({answer.begin(), answer.begin() + kHeaderSize - 1});
  umad_.deliver({answer.begin(), answer.begin() + kHeaderSize});
  EXPECT_EQ(agent_.receive(transaction).datagram.size(), kHeaderSize);
}

TEST_F(Agent, DeviceRemovalEndsAllWaits) {
  std::future<int> first = wait_elsewhere(send());
  std::future<int> second = wait_elsewhere(send());
  umad_.remove_device();
  EXPECT_EQ(first.get(), ENODEV);
  EXPECT_EQ(second.get(), ENODEV);
  EXPECT_EQ(agent_.receive(send()).error, ENODEV);
}

class PathQuery : public testing::Test {
 protected:
  // Answers with SL 3, MTU 2048 and 40 Gb/s, after `spoil` has had its way.
  void answer_with(const std::function<void(Datagram&)>& spoil) {
    umad_.on_send = [this, spoil](const Datagram& request) {
      Datagram answer = answer_to(request);
      answer[kRecordAt + 53] = 3;
      answer[kRecordAt + 54] = 0x84;
      answer[kRecordAt + 55] = 0x87;
      spoil(answer);
      umad_.deliver(answer);
    };
  }

  Path query() const { return query_path(port_, Lid{9}); }
  template <class Exception = Failure>
  testing::AssertionResult fails(const char* cause) const {
    return throws<Exception>([this] { query(); }, cause);
  }

  FakeUmad umad_;
  InfinibandPort port_{"hca0", 1, true, true, 5, {}, 7, 0, {0x8001, 0x7fff, 0xffff}};
};

TEST_F(PathQuery, GoesToTheManagerAsAFullMemberOfTheDefaultPartition) {
  answer_with([](Datagram&) {});
  const Path path = query();
  EXPECT_EQ(umad_.sent.at(0).lid, 7);
  EXPECT_EQ(umad_.sent.at(0).pkey_index, 2);
  EXPECT_EQ(path.lid, 9);
  EXPECT_EQ(path.service_level, 3U);
  EXPECT_EQ(path.mtu, 2048U);
  EXPECT_EQ(path.gigabits_per_second, 40);
}

TEST_F(PathQuery, AddsARoutingHeaderOnlyWhereThePortNeedsOne) {
  answer_with([](Datagram&) {});
  port_.gid = {0xfe, 0x80, 0, 0, 0, 0, 0, 7, 1, 2, 3, 4, 5, 6, 7, 8};
  query();
  umad_.needs_routing_header = true;
  EXPECT_EQ(query().lid, 9);
  EXPECT_TRUE(umad_.sent.at(0).gid.empty());
  EXPECT_EQ(umad_.sent.at(1).gid, (Datagram{0xfe, 0x80, 0, 0, 0, 0, 0, 7, 2, 0, 0, 0, 0, 0, 0, 2}));
}

TEST_F(PathQuery, KnowsTheMtusOfOmniPath) {
  answer_with([](Datagram& answer) { answer[kRecordAt + 54] = 0x86; });
  EXPECT_EQ(query().mtu, 8192U);
  answer_with([](Datagram& answer) { answer[kRecordAt + 54] = 0x87; });
  EXPECT_EQ(query().mtu, 10240U);
}

TEST_F(PathQuery, AsksABusyAdministratorAgainButNotForever) {
  answer_with([&](Datagram& answer) { answer[kStatusAt + 1] = umad_.sent.size() == 1; });
  EXPECT_EQ(query().mtu, 2048U);
  answer_with([](Datagram& answer) { answer[kStatusAt + 1] = 1; });
  EXPECT_TRUE(fails("is busy"));
}

TEST_F(PathQuery, RefusesAMalformedRecord) {
  answer_with([](Datagram& answer) { answer.resize(kRecordAt + 63); });
  EXPECT_TRUE(fails("cut short"));
  answer_with([](Datagram& answer) { answer[kRecordAt + 54] = 0x3f; });
  EXPECT_TRUE(fails("unknown MTU code 63"));
}

TEST_F(PathQuery, LeavesAnUnknownRateOpen) {
  for (const std::uint8_t code : {0, 1, 25, 63}) {
    answer_with([=](Datagram& answer) { answer[kRecordAt + 55] = code; });
    EXPECT_FALSE(query().gigabits_per_second);
  }
}

TEST_F(PathQuery, TellsAMissingManagerFromOtherTrouble) {
  umad_.on_send = [&](const Datagram& request) { umad_.deliver(request, ETIMEDOUT); };
  EXPECT_TRUE(fails<NoSubnetManager>("at LID 7, does not answer"));
  umad_.on_send = [&](const Datagram&) { umad_.remove_device(); };
  EXPECT_TRUE(fails("hca0 was removed"));
  port_.is_active = false;
  EXPECT_TRUE(fails<NoSubnetManager>("no subnet manager"));
  port_.has_link = false;
  EXPECT_TRUE(fails("has no link"));
}

TEST(FabricAddress, IsAUnicastLidOrAGid) {
  EXPECT_EQ(parse_fabric_address("17"), FabricAddress(Lid{17}));
  EXPECT_EQ(parse_fabric_address("0xbfff"), FabricAddress(Lid{0xbfff}));
  EXPECT_EQ(gid_text(std::get<Gid>(*parse_fabric_address("fe80:0000:0000:0000:0002:c903:0001:0002"))),
            "fe80::2:c903:1:2");
  for (const char* text : {"", "0", "0xc000", "65537", "-1", "1x", "0x", "10.0.0.1", "fe80::g"}) {
    EXPECT_FALSE(parse_fabric_address(text)) << text;
  }
}

}  // namespace
}  // namespace dapple::test
