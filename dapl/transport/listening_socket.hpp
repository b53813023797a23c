#pragma once

#include <sys/socket.h>

#include <cstdint>

#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/descriptor.hpp"
#include "dat/os/host/address.hpp"

namespace dapple {

// For a connector whose ends meet over sockets. Needs the control lock.
class ListeningSocket {
 public:
  // `waiting` is called for as long as there is a connection to take. It may destroy this object.
  ListeningSocket(const char* adapter, EventLoop& loop, Callback<> waiting)
      : adapter_(adapter), loop_(loop), waiting_(waiting) {}
  ~ListeningSocket();

  // An address that is taken gives DAT_CONN_QUAL_IN_USE, quietly.
  Status listen(os::Socket socket, const sockaddr& address, socklen_t size);
  // Non-blocking. If there is none, errno says why.
  os::Socket take(os::Address* peer = nullptr) const;

  // Whether a take that failed with `error` has left its connection waiting.
  static bool is_shortage(int error);
  // Leaves the connections in the kernel's queue for a while, and says why the first time.
  void pause(int error);

 private:
  void on_readable(std::uint32_t /*events*/) { waiting_(); }
  void resume();

  const char* const adapter_;
  EventLoop& loop_;
  const Callback<> waiting_;
  bool shortage_reported_ = false;
  os::Socket socket_;
  Watch watch_{Callback<std::uint32_t>::to<&ListeningSocket::on_readable>(this)};
  Timer pause_{Callback<>::to<&ListeningSocket::resume>(this)};
};

}  // namespace dapple
