#include <cerrno>

#include "dapl/shm/connect/link.hpp"
#include "dapl/shm/connect/socket.hpp"
#include "dapl/shm/engine/device.hpp"
#include "dapl/transport/listening_socket.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {

struct Listener {
 public:
  Listener(Device& device, Callback<const Arrival&> arrived) : device_(device), arrived_(arrived) {}

  ~Listener() {
    for (SocketLink& link : unannounced_) os::destroy(&link);
  }

  Status start(DAT_CONN_QUAL qualifier) {
    os::Socket socket;
    DAPPLE_TRY(open_socket(socket));
    const SocketName name(qualifier);
    return socket_.listen(std::move(socket), *name.get(), name.size);
  }

 private:
  void take_connection() {
    os::Socket socket = socket_.take();
    if (!socket.is_open()) {
      if (ListeningSocket::is_shortage(errno)) socket_.pause(errno);
      return;
    }
    os::Owned<SocketLink> link = os::Make<SocketLink>{}(device_);
    if (link != nullptr && link->await_request(std::move(socket), arrived_).ok())
      unannounced_.push_back(*link.release());
  }

  Device& device_;
  Callback<const Arrival&> arrived_;
  os::List<SocketLink> unannounced_;
  ListeningSocket socket_{device_.name, device_.loop, Callback<>::to<&Listener::take_connection>(this)};
};

Status listen(Device& device, const Service& service, Callback<const Arrival&> arrived, Listener*& listener) {
  const std::optional<DAT_CONN_QUAL> qualifier = qualifier_of(service);
  if (!qualifier) return bad_argument(3);
  if (!is_this_host(device, service.address)) return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE};
  os::Owned<Listener> made = os::Make<Listener>{}(device, arrived);
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(made->start(*qualifier));
  listener = made.release();
  return kOk;
}

void close(Listener* listener) { os::destroy(listener); }

}  // namespace dapple::transport
