// The Unix sockets over which adapters meet. Their names are abstract, so nothing outlives a process, and hold the
// user's id, so users do not compete for qualifiers.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include <optional>
#include <span>

#include "dapl/shm/channel/protocol.hpp"
#include "dapl/transport/connector.hpp"
#include "dat/os/base/descriptor.hpp"

namespace dapple::transport {

struct SocketName {
  explicit SocketName(DAT_CONN_QUAL qualifier);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{};
  socklen_t size;
};

// A port is the qualifier of the same number. Port 0 is none.
std::optional<DAT_CONN_QUAL> qualifier_of(const Service& service);

Status open_socket(os::Socket& socket);

// The process at the other end, or nothing, with a message, if it is another user's.
std::optional<pid_t> trusted_peer(const Device& device, int socket);

inline constexpr std::size_t kMostDescriptors = 2;

// Returns 0 or an errno value.
int send_greeting(int socket, const Greeting& greeting, std::span<const int> descriptors);

struct Incoming {
  enum class What { nothing, doorbell, greeting, other_release, garbage, end };

  What what = What::nothing;
  Greeting greeting;
  os::Descriptor descriptors[kMostDescriptors];
};
void receive(int socket, Incoming& incoming);

}  // namespace dapple::transport
