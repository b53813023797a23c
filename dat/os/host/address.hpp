// IP addresses and the interfaces that carry them.
#pragma once

#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>

#include "dat/os/heap/array.hpp"

namespace dapple::os {

// An IPv4 or IPv6 address with its port. Bytes beyond the family's own are zero.
union Address {
  sockaddr_in6 v6{};
  sockaddr_in v4;
  sockaddr any;

  // Reads only as many bytes as the family has. Empty for any other family.
  static std::optional<Address> from(const sockaddr& address);
  static Address loopback();

  sa_family_t family() const { return any.sa_family; }
  socklen_t size() const;
  std::uint16_t port() const;
  Address with_port(std::uint16_t port) const;
  bool is_wildcard() const;
  bool is_loopback() const;
  bool same_host(const Address& other) const;

  struct Text {
    char chars[INET6_ADDRSTRLEN];
  };
  // Without the port.
  Text text() const;
};

struct InterfaceAddress {
  char name[IFNAMSIZ];  // With the alias, if it has one: "ib0:1".
  unsigned index;
  bool up;  // It is switched on, and has a carrier.
  Address address;
};

// The functions below call getifaddrs and getaddrinfo, which use the process heap. So they belong to set-up: listing
// adapters, opening one, and creating a service point.

// Every address of every interface, IPv4 first. Returns 0 or an errno value.
[[nodiscard]] int list_interface_addresses(Array<InterfaceAddress>& addresses);

// The first entry that `matches`. Each interface is also offered once with no address, that is, of the family
// AF_UNSPEC. Returns 0, even if none matches, or an errno value.
using InterfaceTest = bool (*)(const InterfaceAddress& candidate, const void* context);
[[nodiscard]] int find_interface(InterfaceTest matches, const void* context, std::optional<InterfaceAddress>& found);

bool is_local(const Address& address);

// Resolves an adapter's parameter (an interface, an address or a host name) to an IPv4 address of this host. A word
// that could be an interface's name is sent to the resolver only if it is in /etc/hosts or begins with this host's
// name, so an absent interface fails at once. On failure `*why` is a static text that names the cause.
std::optional<InterfaceAddress> resolve_local(const char* word, const char** why);

}  // namespace dapple::os
