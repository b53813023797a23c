#pragma once

#include <cstdint>

#include "dapl/shm/channel/keys.hpp"
#include "dapl/shm/channel/peer.hpp"
#include "dapl/shm/channel/shared_memory.hpp"
#include "dapl/shm/engine/engine.hpp"
#include "dapl/transport/connector.hpp"

namespace dapple::transport {

class SocketLink;

struct Device {
  explicit Device(EventLoop& event_loop) : engine(event_loop), loop(event_loop) {}

  Engine engine;
  KeyTable keys;

  EventLoop& loop;
  char name[DAT_NAME_MAX_LENGTH] = "";
  os::Address address;
  bool direct = true;          // Whether to try copying straight between processes.
  bool checks_rights = false;  // Whether the kernel can tell us that a page is read-only.
  std::uint32_t last_domain = 0;
  std::uint16_t last_port = 0;
  os::Descriptor directory_memory;
  Mapping directory;
  os::List<PeerDirectory> peer_directories;
  os::List<PeerProcess> peer_processes;
  os::List<SocketLink> accepted_links;
};

struct Domain {
  Device& device;
  std::uint32_t number;
};

// Whether the page of `address` can be accessed as `rights` need. It makes the page resident.
bool page_allows(const void* address, std::uint32_t rights);

}  // namespace dapple::transport
