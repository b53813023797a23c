#include "dat/providers/exported.hpp"

#include "dat/os/heap/heap.hpp"
#include "dat/providers/status.hpp"

DAT_RETURN dat_heap_query(DAT_HEAP_USAGE* usage) {
  if (usage == nullptr) return dapple::registry::bad_argument(DAT_INVALID_ARG1);
  const dapple::os::HeapUsage now = dapple::os::heap_usage();
  *usage = {now.bytes_in_use, now.peak_bytes};
  return DAT_SUCCESS;
}
