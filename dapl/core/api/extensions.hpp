#pragma once

#include <dat2/udat.h>

#include <cstdarg>

namespace dapple {

// dat_extension_op. To open an adapter for a query, the registry passes its name in place of a handle.
DAT_RETURN run_extension(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments);
// The same for a handle that may have been inherited across a fork, which it refuses.
DAT_RETURN run_checked_extension(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments);

}  // namespace dapple
