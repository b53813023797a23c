#pragma once

#include "dapl/shm/engine/engine.hpp"
#include "dapl/shm/engine/work.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

struct Starved;

// Needs its lock.
struct SharedQueue : Member {
  SharedQueue(Engine& owner, int segments, Callback<> on_low)
      : Member(owner), pool(static_cast<std::size_t>(segments) * sizeof(DAT_LMR_TRIPLET)), low(owner.loop(), on_low) {}

  // If there is no receive, the pair is advanced when one has been posted.
  Work* take(QueuePair& pair);

  WorkPool pool;
  WorkList receives;
  int count = 0;
  int limit = 0;
  os::List<QueuePair, Starved> starved;
  Task low;
};

}  // namespace dapple::transport
