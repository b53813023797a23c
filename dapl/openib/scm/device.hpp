#pragma once

#include <cstdint>
#include <optional>

#include "dapl/openib/device.hpp"
#include "dapl/openib/scm/gids.hpp"
#include "dapl/openib/scm/removal_watch.hpp"
#include "dapl/openib/scm/wire.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

class ScmLink;

// A port that is named directly, and the IP address at which its connections are arranged.
struct ScmDevice : Device {
  explicit ScmDevice(const Opening& opening);

  Status open(const char* parameters, Capabilities& capabilities);

  const std::uint8_t service_level;
  const std::uint8_t hop_limit;
  const std::uint8_t traffic_class;
  const os::Microseconds handshake_time;
  bool routes_globally;
  wire::Gid first_gid{};                // The one that the incumbent always uses.
  std::optional<LocalGid> address_gid;  // On RoCE, the one that follows an IPv4 address.
  os::List<ScmLink> accepted_links;

 private:
  Status open_port(const char* parameters, Capabilities& capabilities, std::optional<os::Address>& named);
  Status choose_address(std::optional<os::Address> named);
  void read_gids_again();

  RemovalWatch removal_{lost};
};

// Zero if the service has no port.
inline std::uint16_t port_of(const Service& service) {
  return service.qualifier ? static_cast<std::uint16_t>(*service.qualifier + 1000) : service.address.port();
}

}  // namespace dapple::transport
