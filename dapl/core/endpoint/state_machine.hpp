// The life of a connection, as a pure function from a state and an input to what must be done.
#pragma once

#include <dat2/udat.h>

#include <optional>

#include "dapl/transport/status.hpp"

namespace dapple {

enum class Input {
  // From the consumer. These may be refused.
  connect,
  accept,      // A request that brought no endpoint.
  accept_own,  // The request that brought this endpoint.
  exchange,    // A connect or accept on a datagram endpoint.
  reserve,
  release,  // The RSP or request that held the endpoint has gone.
  disconnect_gracefully,
  disconnect_abruptly,
  reset,
  free,
  // From the transport and the clock. These are ignored where they mean nothing.
  requested,
  established,
  rejected,
  refused,
  unreachable,
  timed_out,
  closed,
  broken,
  drained,
};

enum class Action {
  none,
  start,  // Give the queue pair its receives. The caller opens the link.
  open,   // Let requests be posted and completions be seen.
  start_and_open,
  drain,  // Refuse new requests, and report `drained` when the rest have finished.
  end,    // Tear the connection down, and then queue the event and flush.
  renew,  // Make a new queue pair.
};

struct Transition {
  Status status;  // If it is a failure, nothing changes.
  DAT_EP_STATE next;
  Action action = Action::none;
  std::optional<DAT_EVENT_NUMBER> event = std::nullopt;
};

Transition step(DAT_EP_STATE state, Input input);

// DAT_INVALID_STATE, with the subtype that names `state`.
Status wrong_state(DAT_EP_STATE state);

}  // namespace dapple
