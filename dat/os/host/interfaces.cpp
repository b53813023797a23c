#include <ifaddrs.h>

#include <cerrno>
#include <cstdio>

#include "dat/os/base/wait.hpp"
#include "dat/os/host/address.hpp"

namespace dapple::os {
namespace {

InterfaceAddress entry_for(const ifaddrs& item) {
  constexpr unsigned kUpWithCarrier = IFF_UP | IFF_RUNNING;
  InterfaceAddress entry{};
  std::snprintf(entry.name, sizeof entry.name, "%s", item.ifa_name);
  entry.index = if_nametoindex(item.ifa_name);
  entry.up = (item.ifa_flags & kUpWithCarrier) == kUpWithCarrier;
  if (item.ifa_addr != nullptr) entry.address = Address::from(*item.ifa_addr).value_or(Address{});
  return entry;
}

// Calls `visit` until it returns true: first for each interface, with no address, then for each address, IPv4 first.
template <typename Visit>
int visit_interfaces(Visit visit) {
  const NoCancel no_cancel;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return errno;
  const ifaddrs* item = first;
  while (item != nullptr && !visit(entry_for(*item))) item = item->ifa_next;
  freeifaddrs(first);
  return 0;
}

}  // namespace

int list_interface_addresses(Array<InterfaceAddress>& addresses) {
  addresses.clear();
  bool exhausted = false;
  const int error = visit_interfaces([&](const InterfaceAddress& entry) {
    exhausted = entry.address.family() != AF_UNSPEC && !addresses.push_back(entry);
    return exhausted;
  });
  return exhausted ? ENOMEM : error;
}

int find_interface(InterfaceTest matches, const void* context, std::optional<InterfaceAddress>& found) {
  found.reset();
  return visit_interfaces([&](const InterfaceAddress& entry) {
    if (matches(entry, context)) found = entry;
    return found.has_value();
  });
}

bool is_local(const Address& address) {
  const auto carries = [](const InterfaceAddress& entry, const void* wanted) {
    return entry.address.family() != AF_UNSPEC && entry.address.same_host(*static_cast<const Address*>(wanted));
  };
  std::optional<InterfaceAddress> found;
  return address.is_loopback() || (find_interface(carries, &address, found) == 0 && found);
}

}  // namespace dapple::os
