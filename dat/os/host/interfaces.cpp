// Lists this host's addresses over netlink; getifaddrs would use the process heap.
#include <linux/rtnetlink.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "dat/os/base/descriptor.hpp"
#include "dat/os/base/wait.hpp"
#include "dat/os/host/address.hpp"

namespace dapple::os {
namespace {

// The kernel makes no part of a dump larger than this for a reader that has asked for no more.
constexpr std::size_t kLargestReply = 8192;

std::optional<InterfaceAddress> parse(const nlmsghdr* header) {
  const auto* message = static_cast<const ifaddrmsg*>(NLMSG_DATA(header));
  if (message->ifa_family != AF_INET && message->ifa_family != AF_INET6) return std::nullopt;
  InterfaceAddress entry{};
  entry.index = message->ifa_index;
  entry.address.any.sa_family = message->ifa_family;
  const bool is_v6 = message->ifa_family == AF_INET6;
  void* host = is_v6 ? static_cast<void*>(&entry.address.v6.sin6_addr) : &entry.address.v4.sin_addr;

  bool has_local = false;
  auto left = static_cast<long>(IFA_PAYLOAD(header));
  for (const rtattr* attribute = IFA_RTA(message); RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left)) {
    const std::size_t size = attribute->rta_len - RTA_LENGTH(0);
    // On a point-to-point link IFA_ADDRESS is the far end's.
    if (attribute->rta_type == IFA_LOCAL || (attribute->rta_type == IFA_ADDRESS && !has_local)) {
      std::memcpy(host, RTA_DATA(attribute), std::min(size, is_v6 ? sizeof(in6_addr) : sizeof(in_addr)));
      has_local = attribute->rta_type == IFA_LOCAL;
    } else if (attribute->rta_type == IFA_LABEL) {
      std::memcpy(entry.name, RTA_DATA(attribute), std::min(size, sizeof entry.name - 1));
    }
  }
  if (is_v6 && IN6_IS_ADDR_LINKLOCAL(&entry.address.v6.sin6_addr)) entry.address.v6.sin6_scope_id = entry.index;
  return entry;
}

// False if the interface has just gone.
bool add_name_and_state(int any_socket, InterfaceAddress& entry) {
  ifreq request{};
  request.ifr_ifindex = static_cast<int>(entry.index);
  if (ioctl(any_socket, SIOCGIFNAME, &request) != 0 || ioctl(any_socket, SIOCGIFFLAGS, &request) != 0) return false;
  if (entry.name[0] == '\0') std::memcpy(entry.name, request.ifr_name, sizeof entry.name);
  entry.up = (request.ifr_flags & IFF_UP) != 0 && (request.ifr_flags & IFF_RUNNING) != 0;
  return true;
}

// The kernel dumps one family after another, IPv4 first. `visit` returns 0 to go on, or else the result.
template <typename Visit>
int visit_addresses(Visit visit) {
  NoCancel no_cancel;
  const Descriptor kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (!kernel.is_open()) return errno;
  struct {
    nlmsghdr header;
    ifaddrmsg message;
  } request{{sizeof request, RTM_GETADDR, NLM_F_REQUEST | NLM_F_DUMP, 1, 0}, {}};
  if (TEMP_FAILURE_RETRY(send(kernel.get(), &request, sizeof request, 0)) < 0) return errno;

  for (;;) {
    alignas(nlmsghdr) char reply[kLargestReply];
    ssize_t left = TEMP_FAILURE_RETRY(recv(kernel.get(), reply, sizeof reply, 0));
    if (left <= 0) return left == 0 ? EIO : errno;
    for (auto* header = reinterpret_cast<nlmsghdr*>(reply); NLMSG_OK(header, left); header = NLMSG_NEXT(header, left)) {
      if (header->nlmsg_type == NLMSG_DONE) return 0;
      if (header->nlmsg_type == NLMSG_ERROR) return -static_cast<const nlmsgerr*>(NLMSG_DATA(header))->error;
      std::optional<InterfaceAddress> entry = header->nlmsg_type == RTM_NEWADDR ? parse(header) : std::nullopt;
      if (!entry || !add_name_and_state(kernel.get(), *entry)) continue;
      if (const int result = visit(*entry); result != 0) return result;
    }
  }
}

}  // namespace

int list_interface_addresses(Array<InterfaceAddress>& addresses) {
  addresses.clear();
  return visit_addresses([&](const InterfaceAddress& entry) { return addresses.push_back(entry) ? 0 : ENOMEM; });
}

int find_interface_address(InterfaceTest matches, const void* context, std::optional<InterfaceAddress>& found) {
  constexpr int kStop = -1;
  found.reset();
  const int result = visit_addresses([&](const InterfaceAddress& entry) {
    if (matches(entry, context)) found = entry;
    return found ? kStop : 0;
  });
  return found ? 0 : result;
}

bool is_local(const Address& address) {
  const auto carries = [](const InterfaceAddress& entry, const void* wanted) {
    return entry.address.same_host(*static_cast<const Address*>(wanted));
  };
  std::optional<InterfaceAddress> found;
  return address.is_loopback() || (find_interface_address(carries, &address, found) == 0 && found);
}

}  // namespace dapple::os
