#pragma once

#include "dapl/core/object/object.hpp"
#include "dat/os/base/list.hpp"

namespace dapple {

// An entry of dat.conf that the registry has asked this library to serve. Entries that differ in version or thread
// safety may share a name.
struct Registration : os::ListNode<> {
  // dat_provider_init returns nothing, so errno tells the registry if memory ran out.
  static void add(const DAT_PROVIDER_INFO& info, const char* parameters);
  static void remove(const DAT_PROVIDER_INFO& info);
  // If `name` points to a registration's own copy of its name, that is the one found. Otherwise it is the one that a
  // request with no demands gets. The registry keeps an entry registered while it opens it and while it is open.
  static const Registration* find(const char* name);

  ~Registration() { os::release(parameters); }

  DAT_PROVIDER table;  // With this name as its device_name.
  DAT_PROVIDER_INFO info;
  char* parameters = nullptr;
  std::size_t ordinal = 0;  // No other registration of this name has the same.
};

}  // namespace dapple
