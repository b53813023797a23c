// Turns the word that names an adapter's address into an interface of this host.
#include <arpa/inet.h>
#include <netdb.h>
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "dat/os/base/log.hpp"
#include "dat/os/base/wait.hpp"
#include "dat/os/host/address.hpp"
#include "dat/os/host/file.hpp"

namespace dapple::os {
namespace {

using Found = std::optional<InterfaceAddress>;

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
  if (find_interface(carries, &address, found) == 0 && found) found->address = address;
  return found;
}

bool is_named(const InterfaceAddress& entry, const void* name) {
  return std::strcmp(entry.name, static_cast<const char*>(name)) == 0;
}

bool is_named_and_ipv4(const InterfaceAddress& entry, const void* name) {
  return entry.address.family() == AF_INET && is_named(entry, name);
}

// True of "ib0", "ib0:1" and "ib0.8001", and of any other short name without a domain.
bool is_shaped_like_interface(std::string_view word) {
  const std::size_t dot = word.find('.');
  return word.size() < IFNAMSIZ && (dot == word.npos || word.find_first_not_of("0123456789abcdef.:", dot) == word.npos);
}

// On the host "node7", true of "node7" and "node7-ib".
bool is_named_after_this_host(const char* word) {
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, sizeof host - 1);
  const std::size_t length = std::strcspn(host, ".");
  return length != 0 && strncasecmp(word, host, length) == 0 && (word[length] == '\0' || word[length] == '-');
}

// The resolver cannot be told to stay away from DNS, so this tells beforehand whether it will find the word locally:
// whether the word stands alone in /etc/hosts, outside a comment.
bool is_in_hosts_file(const char* word) {
  Array<char> text;
  // With no memory to look, a slow answer from the resolver is better than a wrong one.
  if (read_file("/etc/hosts", SIZE_MAX, text) == ENOMEM || !text.push_back('\0')) return true;
  for (const char* hit = text.data(); *word != '\0' && (hit = strcasestr(hit, word)) != nullptr; ++hit) {
    const std::string_view before(text.data(), hit);
    const std::size_t mark = before.find_last_of("#\n");
    const bool in_comment = mark != before.npos && before[mark] == '#';
    const bool follows_blank = before.ends_with(' ') || before.ends_with('\t');
    if (!in_comment && follows_blank && std::strchr(" \t\r\n#", hit[std::strlen(word)]) != nullptr) return true;
  }
  return false;
}

Found ask_resolver(const char* name, const char** why) {
  const NoCancel no_cancel;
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
  *why = "the host name has no IPv4 address on this host";
  return found;
}

}  // namespace

Found resolve_local(const char* word, const char** why) {
  Found named;
  if (const int error = find_interface(is_named_and_ipv4, word, named); error != 0) {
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
  if (find_interface(is_named, word, named) == 0 && named) {
    *why = "the interface has no IPv4 address";
    return std::nullopt;
  }
  if (is_shaped_like_interface(word) && !is_named_after_this_host(word) && !is_in_hosts_file(word)) {
    *why = "no such interface";
    return std::nullopt;
  }
  return ask_resolver(word, why);
}

}  // namespace dapple::os
