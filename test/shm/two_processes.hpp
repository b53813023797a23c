// A connection between this process and a child, on the embedded adapter.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <fstream>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dapl/shm/channel/protocol.hpp"
#include "test/support/child.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {

inline constexpr const char* kEmbedded = "ofa-v2-shm";

struct Side {
  Adapter ia{kEmbedded};
  Endpoint ep{ia};
};

struct TwoProcesses {
  // The child runs `body` once it is connected, and then stays until it is killed.
  explicit TwoProcesses(const std::function<void(Side&, const Channel&)>& body)
      : child([&](const Channel& parent) {
          Side side;
          REQUIRE_OK(side.ep.connect(side.ia.address(), parent.take<DAT_CONN_QUAL>()));
          require_event(side.ep.connections, DAT_CONNECTION_EVENT_ESTABLISHED);
          body(side, parent);
          parent.await();
        }),
        listener(ia),
        ep(ia) {
    line().put(listener.qualifier);
    REQUIRE_OK(ep.accept(listener.next_request()));
    require_event(ep.connections, DAT_CONNECTION_EVENT_ESTABLISHED);
  }

  const Channel& line() const { return child.channel(); }

  Child child;
  Adapter ia{kEmbedded};
  Listener listener;
  Endpoint ep;
};

// Where the library has mapped the memory of this process's connections.
inline std::vector<void*> find_channels() {
  std::vector<void*> found;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("memfd:dapple-channel") == std::string::npos) continue;
    found.push_back(reinterpret_cast<void*>(std::stoull(line, nullptr, 16)));
  }
  return found;
}

// A second mapping of the memory of this process's connection. It stays when the library unmaps its own.
class ChannelView {
 public:
  ChannelView() : start_(mremap(find_channels().at(0), 0, kSize, MREMAP_MAYMOVE)) {
    if (start_ == MAP_FAILED) fail("cannot map a connection's shared memory");
  }
  ChannelView(const ChannelView&) = delete;
  ~ChannelView() { munmap(start_, kSize); }

  std::span<uint8_t> bytes() const { return {static_cast<uint8_t*>(start_), kSize}; }
  transport::ChannelMemory& memory() const { return *static_cast<transport::ChannelMemory*>(start_); }

 private:
  static constexpr size_t kSize = sizeof(transport::ChannelMemory);

  void* start_;
};

}  // namespace dapple::test
