// What dat_ia_query says.
#pragma once

#include <dat2/udat.h>

#include <cstddef>

#include "dapl/transport/connector.hpp"

namespace dapple {

// The provider-specific attributes, which consumers read in place for as long as the adapter is open.
struct NamedAttributes {
  static constexpr int kCount = 19;
  using Number = char[24];

  void describe(const transport::Capabilities& capabilities);

  DAT_NAMED_ATTR list[kCount];
  char node_guid[20];
  char gid[40];
  Number mtu;
  Number port;
  Number heap_in_use;
  Number heap_peak;
};

void describe_adapter(const transport::Capabilities& capabilities, DAT_IA_ADDRESS_PTR address, DAT_IA_ATTR& result);
void describe_provider(const transport::Capabilities& capabilities, const DAT_PROVIDER_INFO& registered,
                       NamedAttributes& named, DAT_PROVIDER_ATTR& result);

}  // namespace dapple
