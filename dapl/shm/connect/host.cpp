#include "dapl/shm/connect/host.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "dapl/transport/shortage.hpp"
#include "dat/os/host/file.hpp"

namespace dapple::transport {
namespace {

constexpr std::uint32_t kHostsNetwork = 0x7f80'0000;
constexpr std::uint32_t kHostBits = 0x007f'ffff;

// FNV-1a, which every process must work out alike.
std::uint64_t hash(const os::Array<char>& text, std::uint64_t seed) {
  constexpr std::uint64_t kPrime = 0x100'0000'01b3;
  for (const char each : text) seed = (seed ^ static_cast<unsigned char>(each)) * kPrime;
  return seed;
}

}  // namespace

Status Host::open() {
  os::Array<char> boot;
  struct stat network {};
  const int error = os::read_file("/proc/sys/kernel/random/boot_id", 64, boot);
  if (error == ENOMEM || os::list_interface_addresses(interfaces_) == ENOMEM) return kNoMemory;
  if (error == EMFILE || error == ENFILE) return report_shortage("read this host's identity", nullptr, error);
  if (error != 0 || stat("/proc/thread-self/ns/net", &network) != 0) return kOk;
  own_loopback_ = os::Address::loopback();
  // Neither the network's own address nor its broadcast address.
  const auto host = static_cast<std::uint32_t>(1 + hash(boot, network.st_ino) % (kHostBits - 1));
  own_loopback_->v4.sin_addr.s_addr = htonl(kHostsNetwork | host);
  return kOk;
}

bool Host::has(const os::Address& address) const {
  if (own_loopback_ && address.family() == AF_INET &&
      (ntohl(address.v4.sin_addr.s_addr) & ~kHostBits) == kHostsNetwork) {
    return address.same_host(*own_loopback_);
  }
  const auto carries = [&](const os::InterfaceAddress& each) { return each.address.same_host(address); };
  // Listing the interfaces uses the process heap, so it is done again only for an address that may be newer.
  return address.is_wildcard() || address.is_loopback() ||
         std::any_of(interfaces_.begin(), interfaces_.end(), carries) || os::is_local(address);
}

}  // namespace dapple::transport
