// Turns the word that names an adapter's address into an interface of this host.
#include <arpa/inet.h>
#include <netdb.h>
#include <strings.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <string_view>

#include "dat/os/base/log.hpp"
#include "dat/os/base/wait.hpp"
#include "dat/os/host/address.hpp"
#include "dat/os/host/file.hpp"

namespace dapple::os {
namespace {

using Found = std::optional<InterfaceAddress>;

constexpr const char* kForeignName = "the host name has no IPv4 address on this host";

std::optional<Address> parse_ipv4(const char* text) {
  Address address;
  address.v4.sin_family = AF_INET;
  if (inet_pton(AF_INET, text, &address.v4.sin_addr) != 1) return std::nullopt;
  return address;
}

// The loopback interface answers for all of 127/8, where Debian puts the host's own name.
Found find_carrier(const Address& address) {
  const auto carries = [](const InterfaceAddress& entry, const void* context) {
    const Address& wanted = *static_cast<const Address*>(context);
    return entry.address.family() == AF_INET &&
           (entry.address.same_host(wanted) || (wanted.is_loopback() && entry.address.is_loopback()));
  };
  Found found;
  if (find_interface_address(carries, &address, found) == 0 && found) found->address = address;
  return found;
}

bool is_named(const InterfaceAddress& entry, const void* name) {
  return entry.address.family() == AF_INET && std::strcmp(entry.name, static_cast<const char*>(name)) == 0;
}

// Asking the kernel by name, as if_nametoindex does, makes it run modprobe twice for one that is absent.
bool interface_exists(std::string_view name) {
  LineReader table("/proc/net/dev");
  while (const char* line = table.next()) {
    const std::string_view text = line + std::strspn(line, " ");
    if (text.starts_with(name) && text.substr(name.size()).starts_with(':')) return true;
  }
  return false;
}

// "ib0", "ib0:1" and "ib0.8001" are, and so is any other short name without a domain.
bool is_shaped_like_interface(std::string_view word) {
  const std::size_t dot = word.find('.');
  return word.size() < IFNAMSIZ && (dot == word.npos || word.find_first_not_of("0123456789abcdef.:", dot) == word.npos);
}

// On host "node7", both "node7" and "node7-ib" are.
bool is_named_after_this_host(const char* word) {
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, sizeof host - 1);
  const std::size_t length = std::strcspn(host, ".");
  return length != 0 && strncasecmp(word, host, length) == 0 && (word[length] == '\0' || word[length] == '-');
}

// The address on this line of /etc/hosts, if the line gives it `name`.
std::optional<Address> address_on_line(char* line, const char* name) {
  constexpr const char* kBlanks = " \t\r";
  line[std::strcspn(line, "#")] = '\0';
  char* rest = nullptr;
  const char* address = strtok_r(line, kBlanks, &rest);
  if (address == nullptr) return std::nullopt;
  while (const char* alias = strtok_r(nullptr, kBlanks, &rest)) {
    if (strcasecmp(alias, name) == 0) return parse_ipv4(address);
  }
  return std::nullopt;
}

Found look_up_in_hosts_file(const char* name, const char** why) {
  LineReader hosts("/etc/hosts");
  while (char* line = hosts.next()) {
    const std::optional<Address> address = address_on_line(line, name);
    if (!address) continue;
    if (Found found = find_carrier(*address)) return found;
    *why = kForeignName;
  }
  return std::nullopt;
}

Found ask_resolver(const char* name, const char** why) {
  NoCancel no_cancel;
  addrinfo hints{};
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* answers = nullptr;
  if (const int error = getaddrinfo(name, nullptr, &hints, &answers); error != 0) {
    *why = error == EAI_NONAME ? "no such interface or host" : gai_strerror(error);
    return std::nullopt;
  }
  Found found;
  for (const addrinfo* answer = answers; answer != nullptr && !found; answer = answer->ai_next) {
    if (const auto address = Address::from(*answer->ai_addr)) found = find_carrier(*address);
  }
  freeaddrinfo(answers);
  *why = kForeignName;
  return found;
}

}  // namespace

Found resolve_local(const char* word, const char** why) {
  Found named;
  if (const int error = find_interface_address(is_named, word, named); error != 0) {
    *why = describe(error);
    return std::nullopt;
  }
  if (named) return named;
  if (const std::optional<Address> address = parse_ipv4(word)) {
    *why = "no interface of this host has that address";
    return find_carrier(*address);
  }
  if (in6_addr unused; inet_pton(AF_INET6, word, &unused) == 1) {
    *why = "an adapter's address must be IPv4";
    return std::nullopt;
  }
  if (interface_exists(word)) {
    *why = "the interface has no IPv4 address";
    return std::nullopt;
  }
  *why = "no such interface";
  if (Found found = look_up_in_hosts_file(word, why)) return found;
  if (is_shaped_like_interface(word) && !is_named_after_this_host(word)) return std::nullopt;
  return ask_resolver(word, why);
}

}  // namespace dapple::os
