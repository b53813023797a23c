#include "dapl/transport/listening_socket.hpp"

#include <sys/epoll.h>

#include <climits>

#include "dapl/transport/shortage.hpp"

namespace dapple {
namespace {

constexpr os::Microseconds kPause = 50 * os::kMillisecond;

}  // namespace

// A Unix socket keeps its queue for as long as a forked child holds it, and those in it would wait.
ListeningSocket::~ListeningSocket() {
  socket_.shut_down();
  while (take().is_open()) {
  }
}

Status ListeningSocket::listen(os::Socket socket, const sockaddr& address, socklen_t size) {
  socket_ = std::move(socket);
  // The kernel cuts the backlog down to its own limit.
  if (bind(socket_.get(), &address, size) != 0 || ::listen(socket_.get(), INT_MAX) != 0) {
    return errno == EADDRINUSE ? DAT_CONN_QUAL_IN_USE : report_shortage("listen", adapter_);
  }
  return watch_.start(loop_, socket_.get(), EPOLLIN);
}

os::Socket ListeningSocket::take(os::Address* peer) const {
  socklen_t size = sizeof *peer;
  return os::Socket(
      accept4(socket_.get(), peer != nullptr ? &peer->any : nullptr, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

bool ListeningSocket::is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

void ListeningSocket::pause(int error) {
  if (!std::exchange(shortage_reported_, true)) (void)report_shortage("take a connection for now", adapter_, error);
  watch_.stop();
  pause_.start(loop_, kPause);
}

void ListeningSocket::resume() {
  if (watch_.start(loop_, socket_.get(), EPOLLIN).failed()) pause_.start(loop_, kPause);
}

}  // namespace dapple
