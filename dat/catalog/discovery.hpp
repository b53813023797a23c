#pragma once

#include "dat/catalog/catalog.hpp"

namespace dapple::registry {

// Appends to `found` an entry for each conventional name, in either version of DAT, of each interface and port in
// catalog.fabric: InfiniBand before Ethernet, and within each, those of rdma_cm first. Their strings go to
// catalog.strings. False if memory runs out.
[[nodiscard]] bool discover_entries(Catalog& catalog, os::Array<Entry>& found);

// The embedded adapter, as it is when no line declares it.
Entry embedded_entry();

}  // namespace dapple::registry
