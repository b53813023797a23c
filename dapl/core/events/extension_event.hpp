#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include <cstring>

namespace dapple {

// Turns `event` into one of the IB extension's.
inline void extend(DAT_EVENT& event, DAT_IB_EVENT_NUMBER number, const DAT_IB_EXTENSION_EVENT_DATA& extension) {
  static_assert(sizeof extension <= sizeof event.event_extension_data);
  event.event_number = static_cast<DAT_EVENT_NUMBER>(number);
  std::memcpy(event.event_extension_data, &extension, sizeof extension);
}

}  // namespace dapple
