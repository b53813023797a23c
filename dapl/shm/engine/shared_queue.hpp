#pragma once

#include "dapl/shm/engine/engine.hpp"
#include "dapl/shm/engine/work.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

struct Starved;

// Needs the engine's lock.
struct SharedQueue {
  SharedQueue(Engine& owner, int segments, Callback<> on_low)
      : engine(owner), pool(static_cast<std::size_t>(segments) * sizeof(DAT_LMR_TRIPLET)), low(owner.loop(), on_low) {}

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
