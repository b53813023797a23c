#pragma once

#include "dapl/openib/scm/device.hpp"
#include "dapl/openib/scm/link.hpp"
#include "dapl/transport/connector.hpp"
#include "dapl/transport/listening_socket.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

// A listening socket, open to a network. Connections that have yet to send a whole request are limited in number and in
// time, and the oldest makes way, so that silent ones cannot lock real clients out.
struct Listener {
 public:
  Listener(ScmDevice& device, Callback<const Arrival&> arrived);
  ~Listener();

  Status open(const os::Address& local);

  Callback<const Arrival&> arrived() const { return arrived_; }
  void enlist(ScmLink& link);
  void delist(ScmLink& link);

 private:
  void take_connection();
  void on_shortage(int error);

  ScmDevice& device_;
  const Callback<const Arrival&> arrived_;
  os::List<ScmLink> handshakes_;  // Oldest first.
  int handshake_count_ = 0;
  ListeningSocket socket_;
};

}  // namespace dapple::transport
