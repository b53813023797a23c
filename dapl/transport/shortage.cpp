#include "dapl/transport/shortage.hpp"

#include "dat/os/base/log.hpp"

namespace dapple {

Status report_shortage(const char* act, const char* adapter, int error) {
  os::log_error("%s%scannot %s: %s%s", adapter != nullptr ? adapter : "", adapter != nullptr ? ": " : "", act,
                os::describe(error), error == EMFILE ? " (raise the limit with ulimit -n)" : "");
  return DAT_INSUFFICIENT_RESOURCES;
}

}  // namespace dapple
