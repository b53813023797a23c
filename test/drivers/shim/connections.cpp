// rdma_cm: what iWARP hardware says of a closed port, the order in which a connection ends, and a late handshake.
#include <rdma/rdma_cma.h>

#include <cerrno>
#include <map>
#include <utility>

#include "test/drivers/shim/shim.hpp"

namespace dapple::test::shim {
namespace {

struct Connection {
  std::uint32_t pair = 0;
  bool is_open = false;
};

auto& connections = *new std::map<rdma_cm_id*, Connection>;
// An id of the shim's whose next event stands for the reset of a provider's id, which is null once that has gone.
auto& stand_ins = *new std::map<rdma_cm_id*, rdma_cm_id*>;
std::atomic<int> resets;
rdma_cm_id shims_own;  // As its listener, this marks an event that the shim has made.

void remember(rdma_cm_id* id, const rdma_conn_param& terms) {
  const std::lock_guard guard(lock);
  connections[id] = {terms.qp_num};
}

void set_open(rdma_cm_id* id, bool is_open) {
  const std::lock_guard guard(lock);
  if (const auto found = connections.find(id); found != connections.end()) found->second.is_open = is_open;
}

// Only the kernel can make the channel readable, so it is given an address to resolve.
int report_reset_later(rdma_cm_id* id) {
  rdma_cm_id* stand_in = nullptr;
  if (rdma_create_id(id->channel, &stand_in, nullptr, RDMA_PS_TCP) != 0) return -1;
  {
    const std::lock_guard guard(lock);
    stand_ins[stand_in] = id;
  }
  return rdma_resolve_addr(stand_in, nullptr, rdma_get_peer_addr(id), 1000);
}

// Returns what the provider is to get in place of `event`, or null for nothing.
rdma_cm_event* disguise(rdma_cm_event* event) {
  std::unique_lock guard(lock);
  if (const auto entry = stand_ins.extract(event->id)) {
    guard.unlock();
    REAL(rdma_ack_cm_event)(event);
    REAL(rdma_destroy_id)(entry.key());
    if (entry.mapped() == nullptr) return nullptr;
    return new rdma_cm_event{entry.mapped(), &shims_own, RDMA_CM_EVENT_REJECTED, -ECONNRESET, {}};
  }
  guard.unlock();
  if (event->event == RDMA_CM_EVENT_ESTABLISHED && fault == Fault::hidden_establishment) {
    REAL(rdma_ack_cm_event)(event);
    return nullptr;
  }
  set_open(event->id, event->event == RDMA_CM_EVENT_ESTABLISHED);
  if (event->event == RDMA_CM_EVENT_REJECTED && profile().resets_when_absent) event->status = -ECONNREFUSED;
  return event;
}

}  // namespace

void note_stop(std::uint32_t pair) {
  const std::lock_guard guard(lock);
  for (auto& [id, connection] : connections) {
    if (connection.pair == pair && std::exchange(connection.is_open, false)) ++resets;
  }
}

extern "C" {

// How many connections would have been reset, since their queue pair was stopped before they were closed.
int dapple_shim_resets() { return resets; }

int rdma_connect(rdma_cm_id* id, rdma_conn_param* terms) {
  remember(id, *terms);
  const int result = REAL(rdma_connect)(id, terms);
  return result != 0 && errno == ECONNREFUSED && profile().resets_when_absent ? report_reset_later(id) : result;
}

int rdma_accept(rdma_cm_id* id, rdma_conn_param* terms) {
  remember(id, *terms);
  return REAL(rdma_accept)(id, terms);
}

int rdma_disconnect(rdma_cm_id* id) {
  set_open(id, false);
  return REAL(rdma_disconnect)(id);
}

int rdma_destroy_id(rdma_cm_id* id) {
  {
    const std::lock_guard guard(lock);
    connections.erase(id);
    for (auto& [stand_in, principal] : stand_ins) {
      if (principal == id) principal = nullptr;
    }
  }
  return REAL(rdma_destroy_id)(id);
}

int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  do {
    if (const int result = REAL(rdma_get_cm_event)(channel, event)) return result;
    *event = disguise(*event);
  } while (*event == nullptr);
  return 0;
}

int rdma_ack_cm_event(rdma_cm_event* event) {
  if (event->listen_id != &shims_own) return REAL(rdma_ack_cm_event)(event);
  delete event;
  return 0;
}

int rdma_init_qp_attr(rdma_cm_id* id, ibv_qp_attr* attributes, int* mask) {
  path_is_from_rdma_cm = true;
  return REAL(rdma_init_qp_attr)(id, attributes, mask);
}
}

}  // namespace dapple::test::shim
