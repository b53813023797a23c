// From a name to a provider: keeps this process's view of dat.conf, and loads and unloads what it names.
#pragma once

#include <dat2/udat.h>

#include <span>

#include "dat/providers/registrations.hpp"

namespace dapple::registry {

// Finds or loads a provider that meets the request, and holds it until release_provider.
DAT_RETURN acquire_provider(const DAT_PROVIDER_INFO& request, Registration*& provider);
void release_provider(Registration& provider);

// Fills `list` as far as it goes, and sets `total` to the number of adapters, which may be more. `major` is the
// program's version of DAT.
DAT_RETURN list_providers(std::uint32_t major, std::span<DAT_PROVIDER_INFO* const> list, DAT_COUNT& total);

}  // namespace dapple::registry
