#include "dapl/openib/scm/listener.hpp"

#include <cerrno>

#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

constexpr int kMostHandshakes = 1024;

}  // namespace

Listener::Listener(ScmDevice& device, Callback<const Arrival&> arrived)
    : device_(device),
      arrived_(arrived),
      socket_(device.name, device.loop, Callback<>::to<&Listener::take_connection>(this)) {}

Listener::~Listener() {
  for (ScmLink& link : handshakes_) os::destroy(&link);
}

Status Listener::open(const os::Address& local) {
  os::Socket socket = open_socket(local.family());
  if (!socket.is_open()) return device_.cannot("listen", errno);
  return socket_.listen(std::move(socket), local.any, local.size());
}

void Listener::enlist(ScmLink& link) {
  if (handshake_count_ == kMostHandshakes) os::destroy(handshakes_.front());
  handshakes_.push_back(link);
  ++handshake_count_;
}

void Listener::delist(ScmLink& link) {
  link.unlist();
  --handshake_count_;
}

void Listener::take_connection() {
  os::Owned<ScmLink> link = os::Make<ScmLink>{}(device_);
  if (link == nullptr) return on_shortage(ENOMEM);
  os::Address peer;
  os::Socket socket = socket_.take(&peer);
  if (!socket.is_open()) {
    if (ListeningSocket::is_shortage(errno)) on_shortage(errno);
    return;
  }
  // The core may close this listener in there.
  link.release()->greet(*this, std::move(socket), peer);
}

void Listener::on_shortage(int error) { handshakes_.empty() ? socket_.pause(error) : os::destroy(handshakes_.front()); }

Status listen(Device& device, const Service& service, Callback<const Arrival&> arrived, Listener*& listener) {
  const std::uint16_t port = port_of(service);
  if (port == 0) return bad_argument(2);
  os::Owned<Listener> made = os::Make<Listener>{}(static_cast<ScmDevice&>(device), arrived);
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(made->open(service.address.with_port(port)));
  listener = made.release();
  return kOk;
}

void close(Listener* listener) { os::destroy(listener); }

}  // namespace dapple::transport
