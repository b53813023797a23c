#pragma once

#include <infiniband/verbs.h>

#include "dapl/openib/device.hpp"
#include "dapl/openib/fork_marks.hpp"

namespace dapple::transport {

struct Domain {
  Device& device;
  ibv_pd* verbs;
};

struct Region {
  Device& device;
  ibv_mr* verbs = nullptr;
  ForkMark mark = {};
  Region* for_reads = nullptr;  // A second registration, which owns the local key.
  bool key_is_dead = false;
  Region* next_unreaped = nullptr;
};

// A window is its verbs object.
inline ibv_mw* verbs_of(Window& window) { return reinterpret_cast<ibv_mw*>(&window); }

// The remote rights among DAT's `rights`, as verbs access flags.
unsigned remote_access(const Device& device, std::uint32_t rights);

}  // namespace dapple::transport
