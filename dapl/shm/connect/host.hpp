// Tells this host from others. A host here is one network namespace of one running kernel.
#pragma once

#include <optional>

#include "dapl/transport/status.hpp"
#include "dat/os/host/address.hpp"

namespace dapple::transport {

// Ranks exchange their adapters' addresses, and 127.0.0.1 would mean each rank's own host. So every host has a loopback
// address of its own, in 127.128.0.0/9, and the rest of that network is other hosts.
class Host {
 public:
  Status open();

  // 127.0.0.1 where /proc does not say which host this is.
  os::Address own_loopback() const { return own_loopback_.value_or(os::Address::loopback()); }
  bool has(const os::Address& address) const;

 private:
  std::optional<os::Address> own_loopback_;
  os::Array<os::InterfaceAddress> interfaces_;
};

}  // namespace dapple::transport
