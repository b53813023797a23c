// libdat.so.1 translates DAT 1.2 into 2.0. Inside its namespace a plain name is that of 1.2, and ::NAME that of 2.0.
// Macros, and the subtypes of errors, have their values of 2.0.
#pragma once

#include <dat2/udat.h>

#include "dat/providers/bridge.hpp"
#include "dat/providers/dispatch.hpp"

namespace dapple::v1 {

#include <dat/dat_layouts.h>

static constexpr const DAT_PROVIDER& kDat2 = dapple_bridge.calls;

// libdat2 keeps this up to date.
[[gnu::visibility("hidden")]] inline std::atomic<std::intptr_t> lowest_direct_address{registry::kAboveAllObjects};

// Whether the data path may go straight to the handle's provider.
inline bool may_jump(DAT_HANDLE object) {
  return registry::is_address(object, lowest_direct_address.load(std::memory_order_relaxed));
}

// DAT 2.0 put fields into the middle of some structures, and so moved the mask bits of the later ones. This gives every
// field of 2.0, since a query may fill more than was asked for. No bit and an unknown bit keep their meanings.
template <typename Mask>
constexpr Mask query_mask(std::uint64_t given, std::uint64_t all_v1, Mask all_v2) {
  if ((given & ~all_v1) != 0) return static_cast<Mask>(given | ~all_v1);
  return given == 0 ? Mask{} : all_v2;
}

}  // namespace dapple::v1

// Begins the definition of an exported function.
#define DAPPLE_V1_CALL(name, ...)                                             \
  [[gnu::visibility("default")]] DAT_RETURN name(__VA_ARGS__) __asm__(#name); \
  DAT_RETURN name(__VA_ARGS__)
