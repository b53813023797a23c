// Nothing is pinned: a key is only a permission to use addresses.
#pragma once

#include <cstdint>

namespace dapple::transport {

class EngineSet;

struct Domain {
  EngineSet& engines;
  std::uint32_t number;
};

struct Region {
  Domain& domain;
  std::uint32_t key;
};

struct Window {
  Domain& domain;
  std::uint32_t key;  // Zero while it is not bound.
  bool for_one_pair;
};

}  // namespace dapple::transport
