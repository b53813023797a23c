// The OS layer, apart from its heap.
#include <gtest/gtest.h>

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/un.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "dat/os/base/environment.hpp"
#include "dat/os/base/list.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/base/thread.hpp"
#include "dat/os/base/wait.hpp"
#include "dat/os/host/address.hpp"
#include "dat/os/host/file.hpp"
#include "test/support/capture.hpp"
#include "test/support/child.hpp"
#include "test/support/result.hpp"

namespace dapple::test {
namespace {

using os::Deadline;
using os::Woken;

// For a body that changes the process for good. Its assertions print, and fail the child.
void in_child(const std::function<void()>& body) {
  Child child([&](const Channel&) {
    body();
    if (testing::Test::HasFailure()) fail("an assertion failed");
  });
  EXPECT_EQ(child.wait(), 0);
}

template <typename Lock>
void expect_exclusion() {
  Lock lock;
  int count = 0;
  {
    std::jthread threads[4];
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 5000; ++i) {
          os::Guard guard(lock);
          const int seen = count;
          if (i % 1000 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
          count = seen + 1;
        }
      });
    }
  }
  EXPECT_EQ(count, 20000);
}

TEST(Locks, SpinLockExcludes) { expect_exclusion<os::SpinLock>(); }
TEST(Locks, MutexExcludes) { expect_exclusion<os::Mutex>(); }

TEST(List, AllowsRemovalWhileWalking) {
  struct Item : os::ListNode<> {
    int value = 0;
  } items[5];
  os::List<Item> list;
  for (int i = 0; i < 5; ++i) {
    items[i].value = i;
    i == 4 ? list.insert_after(nullptr, items[i]) : list.push_back(items[i]);
  }
  for (Item& item : list) {
    if (item.value % 2 == 1) item.unlist();
  }
  std::vector<int> left;
  while (const Item* item = list.pop_front()) left.push_back(item->value);
  EXPECT_EQ(left, (std::vector{4, 0, 2}));
}

TEST(Deadline, GivesTheTimeLeft) {
  timespec storage{};
  EXPECT_EQ(Deadline::never().remaining(storage), nullptr);
  EXPECT_NEAR(Deadline::after(1000 * os::kSecond).remaining(storage)->tv_sec, 970, 30);
  const Deadline past = Deadline::after(0);
  EXPECT_TRUE(past.passed());
  past.remaining(storage);
  EXPECT_EQ(storage.tv_sec + storage.tv_nsec, 0);
}

TEST(Futex, TimesOutOrIsWoken) {
  std::atomic<uint32_t> word{0};
  const Deadline soon = Deadline::after(os::kMillisecond);
  EXPECT_EQ(os::futex_wait(word, 0, soon), Woken::timed_out);
  EXPECT_TRUE(soon.passed());
  EXPECT_EQ(os::futex_wait(word, 1), Woken::ready);
  const std::jthread waker([&] {
    word = 1;
    os::futex_wake(word);
  });
  EXPECT_EQ(os::futex_wait(word, 0), Woken::ready);
}

TEST(Signal, IsALevel) {
  os::Signal signal;
  ASSERT_TRUE(signal.open());
  EXPECT_EQ(fcntl(signal.fd(), F_GETFD), FD_CLOEXEC);
  pollfd descriptor{signal.fd(), POLLIN, 0};
  signal.raise();
  signal.raise();
  EXPECT_EQ(os::poll({&descriptor, 1}, Deadline::never()), Woken::ready);
  EXPECT_EQ(os::poll({&descriptor, 1}, Deadline::never()), Woken::ready);
  signal.clear();
  signal.clear();
  EXPECT_EQ(os::poll({&descriptor, 1}, Deadline::after(100)), Woken::timed_out);
}

TEST(Descriptor, ClosesWithoutChangingErrno) {
  os::Descriptor file(open("/dev/null", O_RDONLY));
  const int fd = file.get();
  ASSERT_TRUE(os::set_nonblocking(fd));
  EXPECT_NE(fcntl(fd, F_GETFL) & O_NONBLOCK, 0);
  file.reset(fd + 1000);
  errno = EDOM;
  file.reset();
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(fcntl(fd, F_GETFD), -1);
}

// A thread that is cancelled before it reaches the wait.
struct Sleeper {
  int state;
  int type;
  std::atomic<bool> is_protected = false;
  std::atomic<bool> cancel_sent = false;
  std::atomic<bool> reached_wait = false;
  std::atomic<bool> cleaned_up = false;

  void run() {
    pthread_setcancelstate(state, nullptr);
    pthread_setcanceltype(type, nullptr);
    const os::NoCancel no_cancel;
    is_protected = true;
    while (!cancel_sent) usleep(100);
    usleep(1000);
    reached_wait = true;
    const Deadline deadline = state == PTHREAD_CANCEL_ENABLE ? Deadline::never() : Deadline::after(1000);
    os::poll_cancellable(
        {}, deadline, no_cancel, [](void* self) { static_cast<Sleeper*>(self)->cleaned_up = true; }, this);
  }

  void* cancel_and_join() {
    pthread_t thread;
    const auto body = [](void* self) -> void* { return static_cast<Sleeper*>(self)->run(), nullptr; };
    if (pthread_create(&thread, nullptr, body, this) != 0 || !eventually([&] { return is_protected.load(); })) {
      fail("the thread did not start");
    }
    pthread_cancel(thread);
    cancel_sent = true;
    void* result = nullptr;
    pthread_join(thread, &result);
    return result;
  }
};

TEST(Cancellation, StrikesOnlyInTheWaitAndCleansUp) {
  for (const int type : {PTHREAD_CANCEL_DEFERRED, PTHREAD_CANCEL_ASYNCHRONOUS}) {
    Sleeper sleeper{PTHREAD_CANCEL_ENABLE, type};
    EXPECT_EQ(sleeper.cancel_and_join(), PTHREAD_CANCELED);
    EXPECT_TRUE(sleeper.reached_wait);
    EXPECT_TRUE(sleeper.cleaned_up);
  }
}

TEST(Cancellation, StaysOffIfTheConsumerHadItOff) {
  Sleeper sleeper{PTHREAD_CANCEL_DISABLE, PTHREAD_CANCEL_DEFERRED};
  EXPECT_EQ(sleeper.cancel_and_join(), nullptr);
  EXPECT_FALSE(sleeper.cleaned_up);
}

TEST(Thread, BlocksSignalsOnlyInTheNewThread) {
  static constexpr auto blocks_interrupts = [] {
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
    return sigismember(&blocked, SIGINT) == 1 && sigismember(&blocked, SIGRTMAX) == 1;
  };
  os::Thread thread;
  thread.join();
  bool blocked = false;
  const auto body = [](void* result) -> void* { return *static_cast<bool*>(result) = blocks_interrupts(), nullptr; };
  ASSERT_EQ(thread.start("tested", body, &blocked), 0);
  EXPECT_FALSE(thread.is_current());
  thread.join();
  EXPECT_TRUE(blocked);
  EXPECT_FALSE(blocks_interrupts());
}

TEST(ProcessId, FollowsAFork) {
  EXPECT_EQ(os::process_id(), getpid());
  in_child([] { EXPECT_EQ(os::process_id(), getpid()); });
}

TEST(Environment, ReadsNumbersInThreeBasesAndNamesBadOnes) {
  const auto read = [](const char* value) {
    setenv("DAPPLE_NUMBER", value, 1);
    return os::number_variable("DAPPLE_NUMBER", 1, 255);
  };
  const Capture errors;
  for (const char* value : {"31", "0x1f", "037"}) EXPECT_EQ(read(value), 31U);
  EXPECT_EQ(read(""), std::nullopt);
  EXPECT_EQ(errors.text(), "");
  for (const std::string value : {"0", "256", "-1", "+1", " 1", "1k", "0x", "08", "18446744073709551617"}) {
    EXPECT_EQ(read(value.c_str()), std::nullopt);
    EXPECT_EQ(errors.lines().back(), "dapple: ignoring DAPPLE_NUMBER=" + value + ": expected a number from 1 to 255");
  }
}

TEST(File, IsReadWholeOrRefused) {
  const Transcript file;
  const std::string text(10'000, 'x');
  ASSERT_EQ(write(file.descriptor(), text.data(), text.size()), 10'000);
  const std::string path = "/proc/self/fd/" + std::to_string(file.descriptor());
  os::Array<char> contents;
  EXPECT_EQ(os::read_file(path.c_str(), 9999, contents), EFBIG);
  ASSERT_EQ(os::read_file(path.c_str(), 10'000, contents), 0);
  EXPECT_EQ(std::string(contents.begin(), contents.end()), text);
  EXPECT_EQ(os::read_file("/", 100, contents), EISDIR);
  EXPECT_EQ(os::read_file("/no/such/file", 100, contents), ENOENT);
}

TEST(Log, WritesOneEscapedLine) {
  const Capture errors;
  errno = EDOM;
  os::log_error("a%sb", "\n\x1b");
  EXPECT_EQ(errno, EDOM);
  os::log_error("%s", std::string(5000, '\t').c_str());
  ASSERT_EQ(errors.lines().size(), 2U);
  EXPECT_EQ(errors.lines()[0], "dapple: a\\x0a\\x1bb");
  EXPECT_STREQ(os::describe(ENOENT), "No such file or directory");
  EXPECT_STREQ(os::describe(-7), "Unknown error");
}

std::string logged_with(const char* topics, const char* destinations) {
  setenv("TESTED_DBG_TYPE", topics, 1);
  setenv("TESTED_DBG_DEST", destinations, 1);
  const Capture output(STDOUT_FILENO);
  const Capture errors;
  os::configure_log("TESTED");
  os::log_error("error");
  os::log(os::Topic::connections, "connection");
  os::configure_log("UNSET");
  return errors.text() + (output.text().empty() ? "" : "and on stdout");
}

TEST(Log, FollowsTheDebugVariables) {
  EXPECT_EQ(logged_with("", ""), "dapple: error\n");
  EXPECT_EQ(logged_with("0x9", "1"), "dapple: error\ndapple: connection\n");
  EXPECT_EQ(logged_with("8", ""), "dapple: connection\n");
  EXPECT_EQ(logged_with("", "0"), "");
  EXPECT_EQ(logged_with("all", ""),
            "dapple: ignoring TESTED_DBG_TYPE=all: expected a number from 0 to 4294967295\ndapple: error\n");
}

os::Address address_of(const char* text) {
  os::Address address;
  address.any.sa_family = inet_pton(AF_INET, text, &address.v4.sin_addr) == 1 ? AF_INET : AF_INET6;
  if (address.family() == AF_INET6) inet_pton(AF_INET6, text, &address.v6.sin6_addr);
  return address;
}

TEST(Address, KnowsBothFamilies) {
  for (const char* text : {"198.18.0.1", "fd00::1"}) {
    const os::Address address = address_of(text).with_port(4791);
    EXPECT_STREQ(address.text().chars, text);
    EXPECT_EQ(address.port(), 4791);
    EXPECT_TRUE(address.same_host(address_of(text)));
    EXPECT_FALSE(address.same_host(os::Address::loopback()) || address.is_loopback() || address.is_wildcard());
  }
  EXPECT_TRUE(address_of("127.9.9.9").is_loopback() && address_of("::1").is_loopback());
  EXPECT_TRUE(address_of("0.0.0.0").is_wildcard() && address_of("::").is_wildcard());
}

TEST(Address, CopiesOnlyWhatItsFamilyHas) {
  auto given = std::make_unique<sockaddr_in>(address_of("198.18.0.1").v4);
  given->sin_zero[0] = 1;
  const os::Address copy = os::Address::from(*reinterpret_cast<sockaddr*>(given.get())).value();
  EXPECT_EQ(copy.size(), sizeof(sockaddr_in));
  EXPECT_EQ(copy.v4.sin_addr.s_addr, given->sin_addr.s_addr);
  EXPECT_EQ(copy.v4.sin_zero[0], 0);
  EXPECT_FALSE(os::Address::from(sockaddr{AF_UNIX, {}}));
}

#ifndef __SANITIZE_THREAD__  // It has a thread of its own, which rules out a new user namespace.

// A host named node7 with a network of its own, on which only the loopback interface exists.
class OwnHost : public testing::Test {
 protected:
  void SetUp() override {
    if (Child([](const Channel&) { enter(); }).wait() != 0) GTEST_SKIP() << "namespaces cannot be made here";
  }

  static void on_own_host(const std::function<void()>& body) {
    in_child([&] {
      enter();
      body();
    });
  }

  static void shell(const std::string& script) { run_shell("set -e; PATH=$PATH:/usr/sbin:/sbin; " + script); }

  static void replace_with_empty_folder(const char* path) {
    if (mount("none", path, "tmpfs", 0, nullptr) != 0) fail_system(path);
  }

  template <typename Name>
  static os::Descriptor bind_datagrams(int family, const Name& name) {
    os::Descriptor server(socket(family, SOCK_DGRAM | SOCK_NONBLOCK, 0));
    if (bind(server.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0) fail_system("bind");
    return server;
  }

  static std::string next_datagram(const os::Descriptor& server) {
    char bytes[512];
    const ssize_t size = recv(server.get(), bytes, sizeof bytes, 0);
    return {bytes, static_cast<size_t>(std::max<ssize_t>(size, 0))};
  }

  static std::string resolve(const char* word) {
    const char* why = nullptr;
    const auto found = os::resolve_local(word, &why);
    return found ? std::string(found->name) + " " + found->address.text().chars : why;
  }

 private:
  static void enter() {
    const std::string user = "0 " + std::to_string(geteuid()) + " 1";
    const std::string group = "0 " + std::to_string(getegid()) + " 1";
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWUTS) != 0) fail_system("unshare");
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user;
    std::ofstream("/proc/self/gid_map") << group;
    if (sethostname("node7", 5) != 0) fail_system("sethostname");
    for (const char* folder : {"/etc", "/run"}) replace_with_empty_folder(folder);
  }
};

TEST_F(OwnHost, ListsEveryAddressWithItsAliasAndState) {
  on_own_host([] {
    EXPECT_EQ(resolve("lo"), "the interface has no IPv4 address");
    shell("ip address add 198.18.1.1 peer 198.18.1.2 dev lo label lo:1");
    os::Array<os::InterfaceAddress> addresses;
    ASSERT_EQ(os::list_interface_addresses(addresses), 0);
    ASSERT_EQ(addresses.size(), 1U);
    EXPECT_STREQ(addresses[0].name, "lo:1");
    EXPECT_EQ(addresses[0].index, if_nametoindex("lo"));
    EXPECT_FALSE(addresses[0].up);
    EXPECT_TRUE(os::is_local(address_of("198.18.1.1")));
    EXPECT_FALSE(os::is_local(address_of("198.18.1.2")));

    shell("(echo link set lo up; seq -f 'address add 198.18.2.%g/32 dev lo' 250) | ip -batch -");
    ASSERT_EQ(os::list_interface_addresses(addresses), 0);
    ASSERT_GE(addresses.size(), 252U);
    for (size_t i = 0; i < addresses.size(); ++i) {
      EXPECT_EQ(addresses[i].address.family(), i < 252 ? AF_INET : AF_INET6);
      EXPECT_TRUE(addresses[i].up && std::string(addresses[i].name).starts_with("lo"));
    }
  });
}

TEST_F(OwnHost, ResolvesInterfacesAddressesAndHostNames) {
  on_own_host([] {
    shell("ip link set lo up; ip address add 198.18.1.1/32 dev lo label lo:1");
    std::ofstream("/etc/nsswitch.conf") << "hosts: files dns\n";
    std::ofstream("/etc/host.conf") << "multi on\n";
    std::ofstream("/etc/hosts") << std::string(5000, '#')
                                << "\n127.0.1.1 node7\n\n198.18.9.9 twice far # ib9\n198.18.1.1\tTwice near.test";
    EXPECT_EQ(resolve("lo"), "lo 127.0.0.1");
    for (const char* word : {"lo:1", "198.18.1.1", "twice", "near.test"}) EXPECT_EQ(resolve(word), "lo:1 198.18.1.1");
    EXPECT_EQ(resolve("node7"), "lo 127.0.1.1");
    EXPECT_EQ(resolve("far"), "the host name has no IPv4 address on this host");
    EXPECT_EQ(resolve("198.18.9.9"), "no interface of this host has that address");
    EXPECT_EQ(resolve("::1"), "an adapter's address must be IPv4");
    EXPECT_EQ(resolve("ib9"), "no such interface");
  });
}

TEST_F(OwnHost, AsksTheNameServerOnlyAboutHostNames) {
  on_own_host([] {
    shell("ip link set lo up");
    std::ofstream("/etc/resolv.conf") << "nameserver 127.0.0.1\noptions timeout:1 attempts:1\n";
    const os::Descriptor name_server = bind_datagrams(AF_INET, os::Address::loopback().with_port(53).v4);
    const auto absent_interfaces_fail = [] {
      for (const char* word : {"l", "o", "bytes", "ib0", "ib0:1", "ib0.8001", "ens800f0", "mlx4_0", "node77", ""}) {
        EXPECT_EQ(resolve(word), "no such interface") << word;
      }
    };
    absent_interfaces_fail();
    std::ofstream("/etc/nsswitch.conf") << "hosts: files dns\n";
    std::ofstream("/etc/hosts") << "# ib0\n127.0.0.2 n1-ib0 ib0.cluster ib00 # ib0 mlx4_0\n127.0.0.3 fast#ens800f0";
    absent_interfaces_fail();
    EXPECT_EQ(resolve("n1-ib0"), "lo 127.0.0.2");
    EXPECT_EQ(resolve("FAST"), "lo 127.0.0.3");
    EXPECT_EQ(next_datagram(name_server), "");
    for (const char* word : {"node7-ib", "storage.test"}) {
      resolve(word);
      EXPECT_NE(next_datagram(name_server).find(std::string(word, 7)), std::string::npos) << word;
      while (!next_datagram(name_server).empty()) continue;
    }
  });
}

TEST_F(OwnHost, LogsToSyslogWhenAsked) {
  on_own_host([] {
    replace_with_empty_folder("/dev");
    EXPECT_EQ(logged_with("", "3"), "dapple: error\n");
    const os::Descriptor daemon = bind_datagrams(AF_UNIX, sockaddr_un{AF_UNIX, "/dev/log"});
    EXPECT_EQ(logged_with("9", "2"), "");
    EXPECT_EQ(next_datagram(daemon), "<11>dapple: error\n");
    EXPECT_EQ(next_datagram(daemon), "<14>dapple: connection\n");
  });
}

#endif

}  // namespace
}  // namespace dapple::test
