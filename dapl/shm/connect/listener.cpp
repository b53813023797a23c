#include <cerrno>

#include "dapl/shm/connect/device.hpp"
#include "dapl/shm/connect/link.hpp"
#include "dapl/shm/connect/socket.hpp"
#include "dapl/transport/listening_socket.hpp"
#include "dat/os/base/wait.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {

namespace {

// A forked child closes its copy of a listening socket as soon as it runs. Until then it keeps the name.
constexpr os::Microseconds kLongestWaitForChild = os::kSecond;
constexpr os::Microseconds kNap = 200;

// Whether a name that is taken has no listener behind it.
bool is_abandoned(const SocketName& name) {
  os::Socket probe;
  return open_socket(probe).ok() && ::connect(probe.get(), name.get(), name.size) != 0 && errno == ECONNREFUSED;
}

}  // namespace

struct Listener {
 public:
  Listener(Device& device, Callback<const Arrival&> arrived) : device_(device), arrived_(arrived) {}

  Status start(DAT_CONN_QUAL qualifier) {
    const SocketName name(qualifier);
    for (const os::Deadline deadline = os::Deadline::after(kLongestWaitForChild);;) {
      os::Socket socket;
      DAPPLE_TRY(open_socket(socket));
      const Status status = socket_.listen(std::move(socket), *name.get(), name.size);
      if (!status.is(DAT_CONN_QUAL_IN_USE) || deadline.passed() || !is_abandoned(name)) return status;
      os::poll({}, os::Deadline::after(kNap));
    }
  }

 private:
  void on_taken(os::Socket& socket, const os::Address& /*peer*/) {
    SocketLink* link = os::Make<SocketLink>{}(device_).release();
    if (link != nullptr && link->await_request(socket_, std::move(socket), arrived_).failed()) os::destroy(link);
  }

  Device& device_;
  Callback<const Arrival&> arrived_;
  ListeningSocket socket_{device_.name, device_.loop, ListeningSocket::kUsualPatience,
                          ListeningSocket::Taken::to<&Listener::on_taken>(this)};
};

Status listen(Device& device, const Service& service, Callback<const Arrival&> arrived, Listener*& listener) {
  const std::optional<DAT_CONN_QUAL> qualifier = qualifier_of(service);
  if (!qualifier) return bad_argument(3);
  if (!device.host.has(service.address)) return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE};
  os::Owned<Listener> made = os::Make<Listener>{}(device, arrived);
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(made->start(*qualifier));
  listener = made.release();
  return kOk;
}

void close(Listener* listener) { os::destroy(listener); }

}  // namespace dapple::transport
