#include "dapl/shm/connect/socket.hpp"

#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "dapl/shm/connect/device.hpp"
#include "dapl/transport/shortage.hpp"
#include "dat/os/base/log.hpp"

namespace dapple::transport {
namespace {

struct Envelope {
  Envelope(const Greeting& greeting, std::size_t descriptors)
      : body{const_cast<Greeting*>(&greeting), sizeof greeting} {
    message.msg_iov = &body;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = descriptors == 0 ? 0 : CMSG_SPACE(descriptors * sizeof(int));
  }

  alignas(cmsghdr) char control[CMSG_SPACE(kMostDescriptors * sizeof(int))] = {};
  iovec body;
  msghdr message{};
};

void take_descriptors(const msghdr& message, Incoming& incoming) {
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) return;
  for (std::size_t i = 0; i < kMostDescriptors && CMSG_LEN((i + 1) * sizeof(int)) <= header->cmsg_len; ++i) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header) + i * sizeof descriptor, sizeof descriptor);
    incoming.descriptors[i].reset(descriptor);
  }
}

}  // namespace

SocketName::SocketName(DAT_CONN_QUAL qualifier) {
  address.sun_family = AF_UNIX;
  const int length = std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "dapple-shm/%u/%" PRIu64,
                                   geteuid(), std::uint64_t{qualifier});
  size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + static_cast<std::size_t>(length));
}

std::optional<DAT_CONN_QUAL> qualifier_of(const Service& service) {
  if (service.qualifier || service.address.port() == 0) return service.qualifier;
  return service.address.port();
}

Status open_socket(os::Socket& socket) {
  socket = os::Socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  return socket.is_open() ? kOk : report_shortage("open a socket");
}

std::optional<pid_t> trusted_peer(const Device& device, int socket) {
  ucred peer{0, static_cast<uid_t>(-1), 0};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()) return peer.pid;
  os::log_error("%s: refused process %d, which belongs to another user (%u)", device.name, peer.pid, peer.uid);
  return std::nullopt;
}

int send_greeting(int socket, const Greeting& greeting, std::span<const int> descriptors) {
  Envelope envelope(greeting, descriptors.size());
  if (cmsghdr* header = CMSG_FIRSTHDR(&envelope.message)) {
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  }
  return sendmsg(socket, &envelope.message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? errno : 0;
}

void receive(int socket, Incoming& incoming) {
  using What = Incoming::What;
  Envelope envelope(incoming.greeting, kMostDescriptors);
  const ssize_t size = recvmsg(socket, &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0) {
    // A reset is reported once, ahead of what the peer had sent before it closed.
    incoming.what = errno == EAGAIN || errno == EINTR || errno == ECONNRESET ? What::nothing : What::end;
    return;
  }
  take_descriptors(envelope.message, incoming);
  const Greeting& greeting = incoming.greeting;
  if (size <= 1) {
    incoming.what = size == 0 ? What::end : What::doorbell;
  } else if ((envelope.message.msg_flags & MSG_CTRUNC) != 0) {
    (void)report_shortage("receive a peer's shared memory", nullptr, EMFILE);
    incoming.what = What::end;
  } else if (static_cast<std::size_t>(size) >= offsetof(Greeting, step) && greeting.magic == kMagic &&
             greeting.version != kVersion) {
    incoming.what = What::other_release;
  } else {
    const bool sound = size == sizeof greeting && greeting.magic == kMagic && greeting.size <= kMostPrivateData;
    incoming.what = sound ? What::greeting : What::garbage;
  }
}

}  // namespace dapple::transport
