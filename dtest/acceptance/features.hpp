// The cases of the functional test, numbered as in DAPL's dapltest.
#pragma once

#include <span>

#include "dtest/acceptance/objects.hpp"
#include "dtest/acceptance/options.hpp"
#include "dtest/common/text.hpp"

namespace dapple::tools::acceptance {

// Each case gets the adapter newly opened.
struct Bench {
  Bench(const Options& given, CallLog& log) : options(given), adapter(log, {given.adapter}), dispatchers(adapter) {}

  Handle endpoint() const { return make_endpoint(adapter, adapter.zone(), dispatchers); }
  Handle listen(DAT_EP_HANDLE reserved = DAT_HANDLE_NULL) {
    return make_service_point(adapter, qualifier, dispatchers.requests.get(), reserved);
  }

  const Options& options;
  Adapter adapter;
  Dispatchers dispatchers;
  DAT_CONN_QUAL qualifier = options.qualifier;
};

struct FeatureCase {
  const char* description;
  void (*run)(Bench&);
};

// Thrown by a case that needs what the adapter does not advertise.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

// Throws a Failure unless the call has returned an error of that type.
void expect_refusal(const char* call, DAT_RETURN status, DAT_RETURN_TYPE wanted);

std::span<const FeatureCase> query_cases();

}  // namespace dapple::tools::acceptance
