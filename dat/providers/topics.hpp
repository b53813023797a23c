// The bits of DAT_DBG_TYPE, which are not those of DAPL_DBG_TYPE.
#pragma once

#include "dat/os/base/log.hpp"

namespace dapple::registry {

inline constexpr os::Topic kQuietFailures{0x2};
inline constexpr os::Topic kConfiguration{0x4};
inline constexpr os::Topic kLoading{0x8};
inline constexpr os::Topic kProviderCalls{0x10};
inline constexpr os::Topic kConsumerCalls{0x20};

}  // namespace dapple::registry
