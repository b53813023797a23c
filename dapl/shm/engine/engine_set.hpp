// An adapter's engines, and the keys that they share.
//
// Queues that no pair connects get engines of their own, so threads that use them do not meet. Holding the set's lock
// means holding every engine's. Any engine's lock is enough to read the keys.
#pragma once

#include <cstdint>

#include "dapl/shm/engine/engine.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {

class EngineSet {
 public:
  EngineSet(const char* adapter, EventLoop& loop, bool copies_directly)
      : name(adapter), direct_(copies_directly), loop_(loop) {}

  Status start(Directory& directory, std::uint32_t key_slots);
  // Where a queue waits until it has a pair.
  Engine& first() const { return *engines_[0]; }

  // With the control lock, and without this one. Returns the engine for a new pair, and puts its queues under one lock.
  Engine& engine_for(const QueuePairShape& shape);

  void lock();
  void unlock();

  // Under the lock. Kills a key, unless it is zero. On return no peer is copying with it.
  void retire_key(std::uint32_t key);

  KeyTable keys;
  const char* const name;  // The adapter's.

 private:
  Engine& least_busy();

  const bool direct_;
  EventLoop& loop_;
  Directory* directory_ = nullptr;
  os::Owned<Engine> engines_[kEngines];
  std::uint32_t count_ = 0;  // It changes under both the control lock and this one.
};

}  // namespace dapple::transport
