// What dat_ia_open makes of an adapter's parameter and of the environment, and what it says when it fails.
// Each open is in a child with a dat.conf of its own.
#include <arpa/inet.h>
#include <linux/capability.h>
#include <netdb.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "test/faults/guest.hpp"
#include "test/faults/node.hpp"
#include "test/support/capture.hpp"
#include "test/support/child.hpp"
#include "test/support/expect.hpp"
#include "test/support/settings.hpp"

namespace dapple::test {
namespace {

constexpr const char* kCma = "libdaplofa.so.2";
constexpr const char* kScm = "libdaploscm.so.2";
constexpr const char* kShm = "libdaplshm.so.2";
constexpr const char* kName = "under-test";
constexpr const char* kGuestAddress = "198.18.0.1";

struct Entry {
  std::string library;
  std::string parameter;
};

std::ostream& operator<<(std::ostream& out, const Entry& entry) {
  return out << entry.library << " \"" << entry.parameter << '"';
}

std::vector<Entry> verbs_entries() { return {{kCma, "rd0 0"}, {kScm, "rxe0 1"}}; }

// Returns the lines on stderr. `body` must not throw, nor anything reach stdout.
std::vector<std::string> messages_of(const Entry& entry, const std::function<void()>& body) {
  require_guest();
  const std::string path = std::filesystem::temp_directory_path() / "opening.conf";
  std::ofstream(path) << conf_line(kName, entry.library, entry.parameter);
  const Transcript out;
  const Transcript errors;
  Child child([&](const Channel&) {
    dup2(out.descriptor(), STDOUT_FILENO);
    dup2(errors.descriptor(), STDERR_FILENO);
    setenv("DAT_OVERRIDE", path.c_str(), 1);
    setenv("DAPPLE_IA", kName, 1);
    body();
  });
  EXPECT_EQ(child.wait(), 0) << entry << ": " << errors.text();
  EXPECT_EQ(out.text(), "") << entry;
  return errors.lines();
}

void expect_one_message(const Entry& entry, const std::function<void()>& body, const std::vector<std::string>& words) {
  const std::vector<std::string> lines = messages_of(entry, body);
  ASSERT_EQ(lines.size(), 1U) << entry << " said " << testing::PrintToString(lines);
  for (const std::string& word : words) {
    EXPECT_NE(lines[0].find(word), std::string::npos) << entry << " left out '" << word << "' in: " << lines[0];
  }
  EXPECT_EQ(lines[0].find("Success"), std::string::npos) << lines[0];
}

void expect_silence(const Entry& entry, const std::function<void()>& body) {
  EXPECT_EQ(messages_of(entry, body), std::vector<std::string>()) << entry;
}

void fails_to_open() {
  DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
  DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
  if (dat_ia_open(std::string(kName).data(), 8, &async_evd, &ia) == DAT_SUCCESS) fail("the adapter opened");
}

void carries_data() {
  Node node;
  const Stream& stream = node.connect(node.contact, {.rounds = 2, .largest_message = 4096});
  node.accept();
  node.finish(stream);
}

void works_at_the_guests_address() {
  const std::string address = inet_ntoa(Adapter().address().sin_addr);
  if (address != kGuestAddress) fail("the adapter's address is " + address);
  carries_data();
}

// Becomes this process's only name server, on loopback, and never answers.
class NameServer {
 public:
  NameServer() : socket_(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0)) {
    // An empty or missing resolv.conf means 127.0.0.1.
    if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        (mount("/dev/null", "/etc/resolv.conf", nullptr, MS_BIND, nullptr) != 0 && errno != ENOENT)) {
      fail_system("hiding resolv.conf");
    }
    setenv("RES_OPTIONS", "timeout:1 attempts:1", 1);
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(53), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) fail_system("bind");
  }

  bool was_asked() const {
    char question = 0;
    return recv(socket_, &question, 1, 0) >= 0;
  }

 private:
  int socket_;
};

TEST(Parameter, IsAnInterfaceAnAddressOrAHostNameWithOrWithoutAPort) {
  for (const auto& [library, port] : {std::pair(kCma, " 0"), std::pair(kScm, " 1"), std::pair(kShm, " 0")}) {
    for (const std::string name : {"rd0", kGuestAddress, "guest1"}) {
      expect_silence({library, name}, works_at_the_guests_address);
      expect_silence({library, name + port}, works_at_the_guests_address);
    }
  }
}

TEST(Parameter, IsADeviceWithOrWithoutAPortForTheSocketCm) {
  expect_silence({kScm, "rxe0"}, works_at_the_guests_address);
  expect_silence({kScm, "rxe0 1"}, works_at_the_guests_address);
}

TEST(FailingOpen, TheTestsNameServerSeesALookUp) {
  expect_silence({kShm, ""}, [] {
    const NameServer server;
    addrinfo* found = nullptr;
    if (getaddrinfo("absent.invalid", nullptr, nullptr, &found) == 0 || !server.was_asked()) fail("it was not asked");
  });
}

TEST(FailingOpen, AnAbsentInterfaceOrDeviceIsNamedAndNotLookedUpInTheDns) {
  for (const Entry& entry : std::vector<Entry>{{kCma, "ib0 0"},
                                               {kCma, "eth2 0"},
                                               {kCma, "ens800f0 0"},
                                               {kCma, "ib0.8001 0"},
                                               {kScm, "mlx4_0 1"},
                                               {kScm, "mthca0 2"},
                                               {kShm, "ib0 0"}}) {
    const auto fails_unaided = [] {
      const NameServer server;
      fails_to_open();
      if (server.was_asked()) fail("the name was looked up in the DNS");
    };
    expect_one_message(entry, fails_unaided, {entry.parameter.substr(0, entry.parameter.find(' '))});
  }
}

TEST(FailingOpen, AnAddressOfAnotherHostIsNamed) {
  for (const char* library : {kCma, kScm, kShm}) {
    expect_one_message({library, "198.18.0.77 0"}, fails_to_open, {"198.18.0.77"});
  }
}

TEST(FailingOpen, AnInterfaceWithoutRdmaIsNamed) {
  shell("ip link add plain0 type dummy && ip address add 198.18.1.1/24 dev plain0 && ip link set plain0 up");
  for (const char* library : {kCma, kScm}) expect_one_message({library, "plain0"}, fails_to_open, {"plain0", "RDMA"});
  shell("ip link delete plain0");
}

TEST(FailingOpen, AnInterfaceWithoutAnAddressIsNamed) {
  shell("ip -4 address flush dev rd0");
  expect_one_message({kCma, "rd0 0"}, fails_to_open, {"rd0", "address"});
  reset_fabric();
}

TEST(FailingOpen, APortThatTheDeviceLacksIsNamed) {
  expect_one_message({kScm, "rxe0 2"}, fails_to_open, {"rxe0", "port 2"});
}

TEST(FailingOpen, APortThatIsDownSaysSoAndOpensOnceItIsUp) {
  shell("ip link set rd0 down");
  for (const Entry& entry : verbs_entries()) expect_one_message(entry, fails_to_open, {"down"});
  // Soft-RoCE does not revive the kernel's own queue pair, on which rdma_cm depends.
  shell("rdma link delete rxe0");
  reset_fabric();
  for (const Entry& entry : verbs_entries()) expect_silence(entry, carries_data);
}

TEST(FailingOpen, AnUnknownPartitionKeyIsNamed) {
  for (const Entry& entry : verbs_entries()) {
    const auto with_key = [](const char* key, void (*outcome)()) {
      return [=] {
        setenv("DAPL_IB_PKEY", key, 1);
        outcome();
      };
    };
    expect_one_message(entry, with_key("0x8123", fails_to_open), {"DAPL_IB_PKEY", "8123"});
    expect_silence(entry, with_key("0xffff", carries_data));
  }
}

// As a batch job has it: a low limit, and not root's exemption from it.
void limit_locked_memory(rlim_t bytes) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3]{};
  const rlimit limit{bytes, bytes};
  if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || syscall(SYS_capset, &header, none) != 0) fail_system("limiting");
}

TEST(LockedMemory, ALowLimitIsExplainedOnceAndSmallRegionsStillWork) {
  const auto exceeds_the_limit = [] {
    const Adapter ia;
    limit_locked_memory(256 << 10);
    std::vector<char> memory(1 << 20);
    for (int attempt = 0; attempt < 3; ++attempt) {
      Lmr lmr;
      DAT_LMR_CONTEXT local = 0;
      DAT_RMR_CONTEXT remote = 0;
      DAT_VLEN size = 0;
      DAT_VADDR address = 0;
      const DAT_RETURN result =
          dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory.data()}, memory.size(), ia.pz,
                         DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, lmr.out(), &local, &remote, &size, &address);
      if (DAT_GET_TYPE(result) != DAT_INSUFFICIENT_RESOURCES) fail("registering gave " + result_name(result));
    }
    carries_data();
  };
  for (const Entry& entry : verbs_entries()) expect_one_message(entry, exceeds_the_limit, {"256", "ulimit -l"});
}

TEST(Variable, AMalformedOneIsNamedAndTheAdapterStillWorks) {
  const std::vector<std::pair<Entry, std::vector<std::string>>> readers = {
      {{kCma, "rd0 0"}, {"DAPL_CM_ARP_TIMEOUT_MS", "DAPL_CM_ROUTE_RETRY_COUNT", "DAPL_CM_TOS", "DAPL_LMR_FREE"}},
      {{kScm, "rxe0 1"},
       {"DAPL_IB_SL", "DAPL_IB_MTU", "DAPL_ACK_TIMER", "DAPL_ACK_RETRY", "DAPL_RNR_TIMER", "DAPL_RNR_RETRY",
        "DAPL_SCM_HANDSHAKE_MS", "DAPL_LMR_FREE"}}};
  for (const auto& reader : readers) {
    for (const char* value : {"fast", "7x", "-1", "99999999999999999999999"}) {
      const std::vector<std::string> lines = messages_of(reader.first, [&] {
        for (const std::string& name : reader.second) setenv(name.c_str(), value, 1);
        carries_data();
      });
      EXPECT_EQ(lines.size(), reader.second.size()) << testing::PrintToString(lines);
      for (const std::string& name : reader.second) {
        const auto names_it = [&](const std::string& line) { return line.find(name) != std::string::npos; };
        EXPECT_EQ(std::count_if(lines.begin(), lines.end(), names_it), 1) << name << "=" << value;
      }
    }
  }
}

}  // namespace
}  // namespace dapple::test
