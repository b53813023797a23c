// Peers that are strangers, speak another protocol, corrupt the shared memory, or die.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstring>
#include <random>

#include "dapl/shm/channel/protocol.hpp"
#include "test/shm/two_processes.hpp"
#include "test/support/buffer.hpp"
#include "test/support/capture.hpp"
#include "test/support/expect.hpp"

namespace dapple::test {
namespace {

using transport::Greeting;

constexpr uid_t kNobody = 65534;

// A socket that speaks to one of the test's own listeners without the library.
class RawSocket {
 public:
  RawSocket(uid_t user, DAT_CONN_QUAL qualifier) : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    const std::string name = "dapple-shm/" + std::to_string(user) + "/" + std::to_string(qualifier);
    name.copy(address_.sun_path + 1, name.size());
    size_ = offsetof(sockaddr_un, sun_path) + 1 + name.size();
    const timeval patience{std::chrono::duration_cast<std::chrono::seconds>(kPatience).count(), 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }
  RawSocket(const RawSocket&) = delete;
  ~RawSocket() { close(socket_); }

  void listen() const {
    if (bind(socket_, address(), size_) != 0 || ::listen(socket_, 1) != 0) fail_system("listen");
  }

  void answer_one(const Greeting& answer) const {
    const int caller = accept(socket_, nullptr, nullptr);
    Greeting request;
    if (recv(caller, &request, sizeof request, 0) <= 0 || send(caller, &answer, sizeof answer, 0) <= 0) {
      fail_system("answer");
    }
    close(caller);
  }

  // The other end may hang up before it is sent.
  void request(Greeting greeting, int memory, size_t size = sizeof(Greeting)) const {
    if (connect(socket_, address(), size_) != 0) fail_system("connect");
    greeting.address.v4.sin_family = AF_INET;
    iovec body{&greeting, size};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof memory)] = {};
    const msghdr message{nullptr, 0, &body, 1, control, sizeof control, 0};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(sizeof memory), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &memory, sizeof memory);
    sendmsg(socket_, &message, MSG_NOSIGNAL);
  }

  // Nothing if the other end hangs up.
  std::optional<Greeting> answer() const {
    Greeting greeting;
    const ssize_t size = recv(socket_, &greeting, sizeof greeting, 0);
    if (size < 0 && errno != ECONNRESET) fail_system("recv");
    return size > 0 ? std::optional(greeting) : std::nullopt;
  }

 private:
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

  int socket_;
  sockaddr_un address_{AF_UNIX, {}};
  socklen_t size_;
};

struct RawMemory {
  explicit RawMemory(size_t size = sizeof(transport::Directory), int seals = F_SEAL_SHRINK)
      : descriptor(memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (ftruncate(descriptor, static_cast<off_t>(size)) != 0 || fcntl(descriptor, F_ADD_SEALS, seals) != 0) {
      fail_system("memfd");
    }
  }
  RawMemory(const RawMemory&) = delete;
  ~RawMemory() { close(descriptor); }

  int descriptor;
};

void expect_message_passes(const Adapter& from_ia, const Endpoint& from, const Adapter& to_ia, const Endpoint& to) {
  const Buffer source(from_ia, 100);
  const Buffer sink(to_ia, 100);
  source.fill(5);
  ASSERT_OK(to.receive(sink.local()));
  ASSERT_OK(from.send(source.local()));
  EXPECT_EQ(dto_of(poll_event(to.receives)).status, DAT_DTO_SUCCESS);
  EXPECT_EQ(dto_of(poll_event(from.requests)).status, DAT_DTO_SUCCESS);
  EXPECT_TRUE(sink.holds(5));
}

class AnotherUser : public testing::Test {
 protected:
  void SetUp() override {
    Child probe([](const Channel&) { _exit(setuid(kNobody) == 0 ? 0 : 1); });
    if (geteuid() == kNobody || probe.wait() != 0) GTEST_SKIP() << "only root can become another user";
  }

  static void become_nobody() {
    if (setuid(kNobody) != 0) fail_system("setuid");
  }

  const uid_t user_ = geteuid();
};

TEST_F(AnotherUser, CannotConnect) {
  Child stranger([&](const Channel& parent) {
    become_nobody();
    const RawSocket socket(user_, parent.take<DAT_CONN_QUAL>());
    socket.request({}, RawMemory().descriptor);
    if (socket.answer()) fail("answered");
  });
  const Capture errors;
  const Adapter ia(kEmbedded);
  const Listener listener(ia);
  stranger.channel().put(listener.qualifier);
  EXPECT_EQ(stranger.wait(), 0);
  EXPECT_TRUE(stays_empty(listener.requests));
  EXPECT_NE(errors.text().find("another user"), std::string::npos) << errors.text();
}

TEST_F(AnotherUser, CannotPoseAsAListener) {
  const DAT_CONN_QUAL qualifier = DAT_CONN_QUAL{1} << 40 | getpid();
  const Child stranger([&](const Channel& parent) {
    become_nobody();
    const RawSocket socket(user_, qualifier);
    socket.listen();
    parent.notify();
    parent.await();
  });
  stranger.channel().await();
  const Capture errors;
  const Side side;
  ASSERT_OK(side.ep.connect(side.ia.address(), qualifier));
  EXPECT_EVENT(DAT_CONNECTION_EVENT_NON_PEER_REJECTED, side.ep.connections);
  EXPECT_NE(errors.text().find("another user"), std::string::npos) << errors.text();
}

TEST(Greetings, OfAnotherReleaseAreRefusedInOurVersionWithTheReason) {
  const Side side;
  const Listener listener(side.ia);
  for (const uint16_t version : {uint16_t{1}, uint16_t{transport::kVersion + 1}}) {
    const Capture errors;
    const RawSocket socket(geteuid(), listener.qualifier);
    socket.request({.version = version}, RawMemory().descriptor);
    const std::optional<Greeting> answer = socket.answer();
    ASSERT_TRUE(answer);
    EXPECT_EQ(answer->step, Greeting::Step::reject);
    EXPECT_EQ(answer->version, transport::kVersion);
    EXPECT_TRUE(eventually([&] { return errors.text().find("another release of Dapple") != std::string::npos; }));
  }
  EXPECT_TRUE(stays_empty(listener.requests));
}

TEST(Greetings, ThatAnotherReleaseAnswersFailTheConnectWithTheReason) {
  const Capture errors;
  const Side side;
  const DAT_CONN_QUAL qualifier = DAT_CONN_QUAL{1} << 42 | getpid();
  const RawSocket listener(geteuid(), qualifier);
  listener.listen();
  ASSERT_OK(side.ep.connect(side.ia.address(), qualifier));
  listener.answer_one({.version = transport::kVersion + 1, .step = Greeting::Step::reject});
  EXPECT_EVENT(DAT_CONNECTION_EVENT_NON_PEER_REJECTED, side.ep.connections);
  EXPECT_NE(errors.text().find("another release of Dapple"), std::string::npos) << errors.text();
}

TEST(Greetings, ThatAreUnsoundAreDroppedWithOneLineEach) {
  const Capture errors;
  const Side server;
  const Listener listener(server.ia);
  size_t lines = 0;
  const auto expect_dropped = [&](const Greeting& greeting, const RawMemory& memory, size_t size = sizeof(Greeting)) {
    const RawSocket socket(geteuid(), listener.qualifier);
    socket.request(greeting, memory.descriptor, size);
    EXPECT_FALSE(socket.answer());
    EXPECT_EQ(errors.lines().size(), ++lines) << errors.text();
  };
  expect_dropped({.magic = 1}, RawMemory());
  expect_dropped({.step = Greeting::Step::ready}, RawMemory());
  expect_dropped({.size = 257}, RawMemory());
  expect_dropped({}, RawMemory(), 20);
  expect_dropped({}, RawMemory(4096));
  expect_dropped({}, RawMemory(sizeof(transport::Directory), 0));
  EXPECT_TRUE(stays_empty(listener.requests));

  const Side client;
  establish(client.ep, listener, server.ep);
  expect_message_passes(client.ia, client.ep, server.ia, server.ep);
}

// Noise would seldom get past a cell's lap, so most of it is packets that are nearly right.
void forge_packets(transport::ChannelMemory& memory, DAT_RMR_TRIPLET target, std::mt19937& random) {
  const auto pick = [&](std::initializer_list<uint32_t> values) { return values.begin()[random() % values.size()]; };
  const auto any = [&] { return static_cast<uint32_t>(random()); };
  const auto length = [&] {
    return pick({0, 8, 16, 24, 64, 4096, target.segment_length, target.segment_length + 1, any()});
  };
  transport::Side& side = memory.sides[transport::kActive];
  if (random() % 8 == 0) side.report.requests_consumed = pick({1, 2, 200, any()});
  if (random() % 8 == 0) side.report.replies_consumed = pick({1, any()});
  if (random() % 4 == 0) {
    side.report.help.terms = {pick({0, 1, 2}), length(), length(), any(), any()};
    side.report.help.state = pick({1, 2, 3, 4, 5, 6});
  }
  for (transport::Side& either : memory.sides) {
    if (random() % 8 != 0) continue;
    either.turn.filled_with.length = length();
    either.turn.segment = {target.virtual_address, length(), any()};
    either.turn.state = uint64_t{any() % 16} << 32 | pick({0, 1, 2, any()});
  }
  for (auto& lane : memory.cells) {
    for (transport::Cell& cell : lane[transport::kActive]) {
      const uint32_t size = length();
      cell.consumed = pick({0, 1, 2, 3, any()});
      cell.header = {static_cast<transport::Kind>(pick({0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 7})),
                     static_cast<uint8_t>(pick({0, 0, 0, 0, 1, 2, 4, 8, any()})),
                     static_cast<uint16_t>(size),
                     pick({size, size, size, length()}),
                     pick({target.rmr_context, target.rmr_context, target.rmr_context, any()}),
                     any(),
                     target.virtual_address + pick({0, 0, 0, 1, 8, target.segment_length - 4})};
      cell.bulk = {pick({0, 0, 0, transport::kBulkSize - 8, any()}), any()};
      cell.lap = 1;
    }
  }
}

// The victim has receives and requests outstanding, and a region between two guard zones that is open to the peer.
TEST(Garbage, InTheLanesEndsOnlyThatConnectionAndStaysInsideTheRegion) {
  constexpr size_t kZone = 64 << 10;
  constexpr uint32_t kSeeds = 200;
  const Capture quiet;
  const Child vandal([&](const Channel& parent) {
    const Adapter ia(kEmbedded);
    const auto qualifier = parent.take<DAT_CONN_QUAL>();
    const auto target = parent.take<DAT_RMR_TRIPLET>();
    for (uint32_t seed = 0; seed < kSeeds; ++seed) {
      std::mt19937 random(seed);
      const Endpoint ep(ia);
      REQUIRE_OK(ep.connect(ia.address(), qualifier));
      require_event(ep.connections, DAT_CONNECTION_EVENT_ESTABLISHED);
      parent.await();
      const ChannelView channel;
      if (seed % 10 == 0) {
        std::generate_n(channel.bytes().begin(), transport::kLargestPage, std::ref(random));
      } else {
        forge_packets(channel.memory(), target, random);
      }
      // The link's end makes the victim look.
    }
  });
  const Adapter ia(kEmbedded);
  const Listener listener(ia);
  const Buffer memory(ia, 3 * kZone, DAT_MEM_PRIV_NONE_FLAG);
  Lmr region;
  DAT_LMR_TRIPLET local = memory.local(kZone, kZone);
  DAT_RMR_TRIPLET remote = memory.remote(kZone, kZone);
  ASSERT_OK(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory.data() + kZone}, kZone, ia.pz,
                           static_cast<DAT_MEM_PRIV_FLAGS>(Buffer::kAllRights), DAT_VA_TYPE_VA, region.out(),
                           &local.lmr_context, &remote.rmr_context, nullptr, nullptr));
  memory.fill(1, 0, kZone);
  memory.fill(2, 2 * kZone);
  vandal.channel().put(listener.qualifier);
  vandal.channel().put(remote);

  constexpr int kPosts = 3;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    const Endpoint ep(ia);
    for (int i = 0; i < kPosts; ++i) ASSERT_OK(ep.receive(local, i));
    ASSERT_OK(ep.accept(listener.next_request()));
    ASSERT_EVENT(DAT_CONNECTION_EVENT_ESTABLISHED, ep.connections);
    for (int i = 0; i < kPosts; ++i) ASSERT_OK(ep.send(local, i));
    vandal.channel().notify();
    for (DAT_EVD_HANDLE evd : {ep.receives, ep.requests}) {
      for (int i = 0; i < kPosts; ++i) next_event(evd);
    }
    const DAT_EVENT_NUMBER ending = next_event(ep.connections).event_number;
    ASSERT_TRUE(ending == DAT_CONNECTION_EVENT_BROKEN || ending == DAT_CONNECTION_EVENT_DISCONNECTED);
    ASSERT_FALSE(try_dequeue(ep.receives) || try_dequeue(ep.requests));
    ASSERT_TRUE(memory.holds(1, 0, kZone) && memory.holds(2, 2 * kZone));
  }

  const Side client;
  const Endpoint server(ia);
  establish(client.ep, listener, server);
  expect_message_passes(client.ia, client.ep, ia, server);
}

TEST(Garbage, BreaksALiveConnectionAndSaysWhy) {
  const Capture errors;
  const TwoProcesses two([](Side&, const Channel& parent) {
    const ChannelView channel;
    std::memset(channel.bytes().data(), 0xa5, channel.bytes().size());
    parent.notify();
  });
  two.line().await();
  const Buffer buffer(two.ia, 8);
  ASSERT_OK(two.ep.send(buffer.local()));
  EXPECT_NE(next_completion(two.ep.requests).status, DAT_DTO_SUCCESS);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_BROKEN, two.ep.connections);
  EXPECT_NE(errors.text().find("corrupt"), std::string::npos) << errors.text();
}

// Without a doorbell or a bit in the inbox, only the sweep can find the message.
TEST(Garbage, InTheInboxDoesNotHideAnotherPeersMessage) {
  const TwoProcesses two([](Side& side, const Channel& parent) {
    const Buffer buffer(side.ia, 8);
    ChannelView().memory().sides[transport::kPassive].attention.watched = 1;
    parent.await();
    REQUIRE_OK(side.ep.send(buffer.local()));
    parent.await();
  });
  const Buffer buffer(two.ia, 8);
  ASSERT_OK(two.ep.receive(buffer.local()));
  two.line().notify();
  const auto deadline = Clock::now() + kPatience;
  while (!try_dequeue(two.ep.receives)) ASSERT_LT(Clock::now(), deadline);
}

TEST(DeadPeer, IsNoticedAlthoughItsForkedChildHoldsTheSocket) {
  TwoProcesses two([](Side&, const Channel& parent) {
    if (fork() != 0) return;
    // It stays until the test closes the line.
    parent.notify();
    try {
      parent.await(2 * kPatience);
    } catch (const std::exception&) {
    }
    _exit(0);
  });
  two.line().await();
  two.child.signal(SIGKILL);
  EXPECT_EVENT(DAT_CONNECTION_EVENT_DISCONNECTED, two.ep.connections);
}

}  // namespace
}  // namespace dapple::test
