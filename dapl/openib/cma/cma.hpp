// The rdma_cm connector. Queue pairs exist before their connection, so they are not the rdma_cm id's: this code moves
// them through their states itself, and an endpoint holds no port until it connects.
#pragma once

#include <rdma/rdma_cma.h>

#include <cstdint>
#include <optional>

#include "dapl/openib/device.hpp"
#include "dapl/openib/queues.hpp"
#include "dapl/transport/connector.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

inline constexpr std::size_t kConnectData = 56;
inline constexpr std::size_t kAcceptData = 196;
inline constexpr std::size_t kRejectData = 112;

// Zero if the service has no port.
std::uint16_t port_of(const Service& service);

// Turns away a request that no consumer has seen.
void refuse(rdma_cm_id& id);

struct CmaDevice;

class CmaLink : public Link, public os::ListNode<> {
 public:
  explicit CmaLink(CmaDevice& device);
  ~CmaLink();

  Status dial(QueuePair& pair, const os::Address& target, PrivateData data);
  void adopt(const rdma_cm_event& request);
  Status accept(QueuePair& pair, PrivateData data);
  void reject(PrivateData data);
  [[nodiscard]] bool disconnect();
  // Destroys the link, once the peer has confirmed a disconnect if there is one.
  void close();
  void on_event(const rdma_cm_event& event);

 private:
  enum class Phase { resolving, requested, offered, accepted, established, disconnecting, closing, over, destroying };

  void resolve_address();
  void resolve_route();
  void send_request();
  void call_connect();
  void on_connect_returned();
  void on_reply(const rdma_conn_param& reply, bool is_confirmed);
  void on_reject(const rdma_cm_event& event);
  void on_disconnect();
  Status ready_pair(std::uint8_t reads_in, std::uint8_t reads_out);
  void establish(PrivateData data);
  void report_establishment(PrivateData data);
  void give_up(const char* cause, int error);
  void finish_later(LinkChange change);
  void report_ending();
  void finish(LinkChange change, PrivateData data = {}, const char* cause = nullptr, int error = 0);
  void destroy();
  void destroy_id();
  void on_id_destroyed();

  CmaDevice& device_;
  rdma_cm_id* id_ = nullptr;
  QueuePair* pair_ = nullptr;
  Phase phase_ = Phase::over;
  bool owes_disconnect_ = false;
  bool connecting_ = false;  // A worker has rdma_connect to call, or is in it.
  LinkChange ending_ = LinkChange::unreachable;
  const char* cause_ = nullptr;
  int error_ = 0;
  int tries_left_ = 0;
  os::Address target_;
  rdma_conn_param terms_{};  // What is asked for, or what the peer asked for.
  std::byte data_[kConnectData];
  Timer late_report_;
  Job job_;
};

struct Listener {
  rdma_cm_id* id;
  Callback<const Arrival&> arrived;
};

struct CmaDevice : Device {
  struct Patience {
    int timeout_ms;
    int tries;
  };

  explicit CmaDevice(const Opening& opening);
  ~CmaDevice();

  Status open(const char* parameters, Capabilities& capabilities);
  Status create_id(void* owner, rdma_cm_id*& id);
  bool owns(const rdma_cm_id& id) const;

  Workers& workers;
  const bool serves_v1;
  const Patience for_addresses;
  const Patience for_routes;
  const std::optional<std::uint8_t> type_of_service;
  os::List<CmaLink> closing_links;

 private:
  void on_readable(std::uint32_t events);
  void on_event(rdma_cm_event* borrowed);
  void on_request(const rdma_cm_event& event);

  rdma_event_channel* channel_ = nullptr;
  rdma_cm_id* anchor_ = nullptr;  // Bound to the adapter's address: it finds the device, and hears of its removal.
  Watch events_;
};

}  // namespace dapple::transport
