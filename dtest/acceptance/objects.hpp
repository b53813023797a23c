// Bare DAT objects, for the tests that look at one call at a time.
#pragma once

#include "dtest/common/adapter.hpp"

namespace dapple::tools::acceptance {

// Closing it is graceful, and so fails if anything is left.
Handle open_adapter(CallLog& log, std::string name);
Handle make_zone(const Adapter& adapter);
Handle make_notifier(const Adapter& adapter);
Handle make_dispatcher(const Adapter& adapter, DAT_EVD_FLAGS flags, DAT_CNO_HANDLE notifier = DAT_HANDLE_NULL);

// With `reserved`, an RSP for that endpoint. Takes the first free qualifier from `qualifier` on, and leaves it there.
Handle make_service_point(const Adapter& adapter, DAT_CONN_QUAL& qualifier, DAT_EVD_HANDLE requests,
                          DAT_EP_HANDLE reserved = DAT_HANDLE_NULL);

// The dispatchers that endpoints and service points need.
struct Dispatchers {
  explicit Dispatchers(const Adapter& adapter);

  Handle completions;
  Handle connections;
  Handle requests;
};

// With the provider's default attributes.
Handle make_endpoint(const Adapter& adapter, DAT_PZ_HANDLE zone, const Dispatchers& dispatchers);

}  // namespace dapple::tools::acceptance
