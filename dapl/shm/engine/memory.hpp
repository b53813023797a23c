#pragma once

#include <cstdint>

#include "dapl/shm/engine/device.hpp"

namespace dapple::transport {

struct Region {
  Domain& domain;
  std::uint32_t index;
};

struct Window {
  Domain& domain;
  std::uint32_t index;
  bool for_one_pair;

  // Needs the engine's lock. Returns the new key, or zero for an unbind.
  std::uint32_t bind(std::uint32_t pair, const Binding& binding) const;
};

}  // namespace dapple::transport
