#pragma once

#include "dapl/shm/engine/device.hpp"
#include "dapl/shm/engine/work.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

struct Starved;

// Needs the engine's lock.
struct SharedQueue {
  SharedQueue(Device& device, int segments, Callback<> on_low)
      : engine(device.engine),
        pool(static_cast<std::size_t>(segments) * sizeof(DAT_LMR_TRIPLET)),
        low(device.loop, on_low) {}

  // If there is no receive, the pair is advanced when one has been posted.
  Work* take(QueuePair& pair);

  Engine& engine;
  WorkPool pool;
  WorkList receives;
  int count = 0;
  int limit = 0;
  os::List<QueuePair, Starved> starved;
  Task low;
};

}  // namespace dapple::transport
