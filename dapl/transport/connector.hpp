// The seam to a transport's connector, which opens a device and joins queue pairs. Each provider library links one
// definition of everything declared here.
//
// Every function is called with the control lock held and does not block on a peer. Callbacks are made from the event
// loop, never from inside one of these functions. A callback may close the link or listener that it came from.
#pragma once

#include <dat2/udat.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "dapl/transport/callback.hpp"
#include "dapl/transport/data_path.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dapl/transport/status.hpp"
#include "dat/os/host/address.hpp"

namespace dapple::transport {

inline constexpr std::size_t kMostPrivateData = 256;
inline constexpr int kMostSegments = 32;

// What dat_ia_query advertises and the core enforces. A limit of zero means that the feature is absent.
struct Capabilities {
  const char* provider;  // These texts live as long as the device.
  const char* device;
  const char* port_state;
  const char* deregistration;  // "direct", "verbs" or "deferred".
  os::Address address;         // IPv4, port 0.
  std::uint8_t node_guid[8];
  std::uint8_t gid[16];
  int port;
  int mtu;
  std::uint32_t vendor_id;
  std::uint32_t hardware_version;
  std::uint32_t firmware_major;
  std::uint32_t firmware_minor;

  std::size_t connect_data;  // At most kMostPrivateData.
  std::size_t accept_data;
  std::size_t reject_data;
  std::uint32_t message_size;
  std::uint64_t region_size;
  int domains;
  int regions;
  int windows;
  int completion_queues;
  int completion_entries;
  int queue_pairs;
  int queue_depth;
  int segments;  // At most kMostSegments.
  int read_segments;
  int reads_in;
  int reads_out;
  int shared_queues;
  int shared_depth;
  int shared_segments;

  bool domain_windows;
  bool pair_windows;  // And sends that invalidate them.
  bool shared_resize;
  bool atomics;
  bool immediate;
  bool datagrams;
};

struct Opening {
  const char* name;        // Of the adapter, for messages. It outlives the device.
  const char* parameters;  // From dat.conf; may be empty.
  bool query_only;         // Nothing will be created, so a port that is down is no obstacle.
  EventLoop& loop;
  Callback<> lost;  // The device is gone. Everything must still be destroyable.
};

// Reads the environment. A failure is explained in one line on stderr.
Status open_device(const Opening& opening, Device*& device, Capabilities& capabilities);
// Everything made from the device has been destroyed, and the event loop's thread has ended.
void close(Device* device);

using PrivateData = std::span<const std::byte>;

// Where to listen or connect: a qualifier at `address`, or with none, the port in `address`.
struct Service {
  os::Address address;
  std::optional<DAT_CONN_QUAL> qualifier;
};

enum class LinkChange : std::uint8_t {
  established,  // The queue pair is ready. The active side reports it first.
  rejected,     // By the peer's consumer.
  absent,       // Nobody listens. The queue pair is as it was, and the core may connect it again.
  refused,      // Any other failure of the set-up. To a passive link: the other side gave up.
  unreachable,
  closed,  // An established link was closed by the peer, or its process ended.
  broken,  // An established link failed.
};

// Any report but `established` is a link's last. What it points to lasts for the call.
struct LinkReport {
  LinkChange change;
  PrivateData data = {};  // Of the peer's accept or reject; in a passive datagram link, of its request.
  std::uint16_t local_port = 0;
  // An established datagram link is finished, and hands over a route.
  Route* route = nullptr;
  std::uint32_t remote_queue_pair = 0;
  // A close that came by another way than the data may have overtaken the last acknowledgements.
  bool out_of_band = false;
};

// One connection, or the attempt at one. A connector derives from it.
struct Link {
  Callback<const LinkReport&> report;  // The core's, and it may change it.
};

struct Arrival {
  Link* link;        // The core accepts, rejects or closes it, possibly during the call.
  os::Address peer;  // With its port.
  PrivateData data;
  bool datagram;
};

struct Listener;

// A service that is taken gives DAT_CONN_QUAL_IN_USE, quietly. Closing leaves the links that have arrived alone.
Status listen(Device& device, const Service& service, Callback<const Arrival&> arrived, Listener*& listener);
void close(Listener* listener);

// Copies `service` and `data`. It retries what is transient, except `absent`; the core keeps the time limit. It fails
// only for a bad argument or a lack of local resources: every other outcome is reported.
Status connect(Device& device, QueuePair& pair, const Service& service, PrivateData data, Link*& link);
// After a failure the link is good only for close().
Status accept(Link& link, QueuePair& pair, PrivateData data);
// Tells the peer `rejected`. The link is then good only for close().
void reject(Link& link, PrivateData data);
// In any state: refuses, cancels or disconnects, as fits. No report follows, and the queue pair is not touched again.
// The core has destroyed the queue pair by now, unless the link is a datagram one or was reported absent.
void close(Link* link);

}  // namespace dapple::transport
