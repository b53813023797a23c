#pragma once

#include "dapl/shm/engine/engine.hpp"
#include "dapl/shm/engine/work.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple::transport {

// Needs the engine's lock.
struct CompletionQueue {
  enum class Armed : std::uint8_t { no, solicited, any };

  explicit CompletionQueue(Engine& owner) : engine(owner) {}

  void add(Work& work, Outcome outcome) {
    work.outcome = outcome;
    finished.push_back(work);
    if (armed != Armed::no) [[unlikely]] {
      notify(work);
    }
  }
  [[gnu::noinline]] void notify(const Work& work);
  void disarm();

  Engine& engine;
  WorkList finished;
  Armed armed = Armed::no;
  bool raised = false;
  os::Signal signal;
};

}  // namespace dapple::transport
