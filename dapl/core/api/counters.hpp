// The counter calls of the IB extension, for adapters, endpoints and EVDs. They need the control lock.
#pragma once

#include <dat2/udat.h>

#include "dapl/core/object/object.hpp"

namespace dapple {

// `counter` may be the DCNT_*_ALL_COUNTERS of the object's type; `values` then has room for that many.
Status query_counters(Object& object, int counter, DAT_UINT64* values, bool reset);
Status print_counters(Object& object, int counter, bool reset);
// For starting and stopping alike: counting is always on.
Status switch_counters(const Object& object, int group);

}  // namespace dapple
