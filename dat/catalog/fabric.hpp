// This host's RDMA ports and their network interfaces, from sysfs. Verbs is not loaded.
#pragma once

#include <net/if.h>

#include <cstddef>

#include "dat/os/heap/array.hpp"
#include "dat/os/host/address.hpp"
#include "dat/os/host/directory.hpp"

namespace dapple::registry {

enum class Link { infiniband, roce, iwarp };

struct Port {
  os::FileName device;
  unsigned number;
  Link link;
  bool active;
};

struct RdmaInterface {
  char name[IFNAMSIZ];
  std::size_t port;  // An index into Fabric::ports.
};

struct Fabric {
  os::Array<Port> ports;                      // By device, then by number.
  os::Array<RdmaInterface> interfaces;        // In the order of their ports. A bond stands once for each.
  os::Array<os::InterfaceAddress> addresses;  // Of every interface, RDMA or not.
};

// Fills an empty `fabric`. What cannot be read is absent, and so is a device that has no reliable connections.
// False only if memory runs out.
[[nodiscard]] bool survey_fabric(Fabric& fabric, const char* sysfs = "/sys");

}  // namespace dapple::registry
