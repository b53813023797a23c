#pragma once

#include <dat2/udat.h>

#include "dapl/core/api/async_stream.hpp"
#include "dapl/core/api/registration.hpp"
#include "dapl/core/object/adapter.hpp"

namespace dapple {

class Evd;
struct NamedAttributes;

// An interface adapter's life: opening, querying and closing it, and whatever concerns objects of several types.
class Ia : public Adapter {
 public:
  explicit Ia(const Registration& registration);

  // These take the control lock themselves.
  static Status open(const char* name, DAT_COUNT async_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* handle);
  static Status open_for_query(const char* name, Ia*& ia);
  Status close(DAT_CLOSE_FLAGS flags);

  Status query(DAT_EVD_HANDLE* async_evd, DAT_IA_ATTR_MASK adapter_mask, DAT_IA_ATTR* adapter,
               DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR* provider_attributes);
  // An EVD may be serving as an async EVD, or hold connection requests, and knows of neither.
  static Status free_evd(Evd& evd);

 private:
  static Status start(const char* name, bool query_only, Ia*& ia);
  static void destroy_evd(Evd& evd);
  Status open_async_stream(DAT_COUNT length, DAT_EVD_HANDLE* evd);
  bool has_consumer_objects();
  void destroy_objects();
  template <typename T>
  void destroy_all();
  void finish();
  void on_async_event(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason) const;
  void on_overrun(const Object& evd);
  void on_device_lost();

  const Registration& registration_;
  AsyncStream async_;
  Evd* own_async_evd_ = nullptr;
  NamedAttributes* named_ = nullptr;
};

}  // namespace dapple
