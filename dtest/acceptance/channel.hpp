#pragma once

#include <optional>
#include <string>

#include "dtest/common/link.hpp"
#include "dtest/common/listener.hpp"

namespace dapple::tools::acceptance {

// One of dapltest's connections, with the registered memory that it uses.
class Channel {
 public:
  Channel(const Adapter& adapter, Watchdog& watchdog, std::size_t bytes, const EndpointShape& shape, Waiting waiting);

  const Buffer& memory() const { return memory_; }
  Link& link() { return link_; }

  // For one connection. With `reserved`, the service point holds this endpoint.
  void listen(DAT_CONN_QUAL qualifier, bool reserved);
  // Accepts if it listens, and connects otherwise.
  void establish(const Destination& server, Seconds limit, const std::string& private_data = "");

  // Sends the client's last message. DAPL's server disconnects as soon as it has that, which may cost us the
  // acknowledgement.
  void send_last(const Segment& message);
  // The client disconnects. The server gives it a few seconds to do so, and thereby to get its completions.
  void part(bool is_client);
  bool has_ended(Seconds limit = 0);

 private:
  const Adapter& adapter_;
  Watchdog& watchdog_;
  Buffer memory_;
  Link link_;
  std::optional<Listener> listener_;
  bool has_ended_ = false;
};

}  // namespace dapple::tools::acceptance
