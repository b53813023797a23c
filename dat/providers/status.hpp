#pragma once

#include <dat2/dat_error.h>

namespace dapple::registry {

constexpr DAT_RETURN failure(DAT_RETURN_TYPE type, DAT_RETURN_SUBTYPE subtype = DAT_NO_SUBTYPE) {
  return DAT_CLASS_ERROR | static_cast<DAT_RETURN>(type) | static_cast<DAT_RETURN>(subtype);
}

constexpr DAT_RETURN bad_argument(DAT_RETURN_SUBTYPE which) { return failure(DAT_INVALID_PARAMETER, which); }

inline constexpr DAT_RETURN kOutOfMemory = failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY);
inline constexpr DAT_RETURN kBadIa = failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_IA);
inline constexpr DAT_RETURN kNotImplemented = failure(DAT_NOT_IMPLEMENTED);

}  // namespace dapple::registry
