#pragma once

#include "dapl/core/object/object.hpp"
#include "dat/os/base/list.hpp"

namespace dapple {

// An adapter name that the registry has asked this library to serve.
struct Registration : os::ListNode<> {
  // dat_provider_init returns nothing, so errno tells the registry if memory ran out.
  static void add(const DAT_PROVIDER_INFO& info, const char* parameters);
  static void remove(const DAT_PROVIDER_INFO& info);
  // The registry keeps a name registered while it opens it and while it is open.
  static const Registration* find(const char* name);

  ~Registration() { os::release(parameters); }

  DAT_PROVIDER table;  // With this name as its device_name.
  DAT_PROVIDER_INFO info;
  char* parameters = nullptr;
};

}  // namespace dapple
