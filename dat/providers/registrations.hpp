// The providers that have registered, whether the registry loaded them or the program brought them.
#pragma once

#include <dat2/dat_registry.h>

#include <atomic>

namespace dapple::registry {

struct Registration {
  DAT_PROVIDER_INFO info;
  const DAT_PROVIDER* table;

  // Set by the loader, under its lock, if it loaded the provider. The library is its to close.
  void* library = nullptr;
  DAT_PROVIDER_FINI_FUNC fini = nullptr;

  // The rest is this file's own.
  unsigned users = 0;
  std::atomic<Registration*> next{nullptr};
};

// How nearly what is offered meets a request. The failures are in the order in which they are checked.
enum class Match { other_name, other_major, older_minor, not_thread_safe, full };
Match match(const DAT_PROVIDER_INFO& offered, const DAT_PROVIDER_INFO& request);

DAT_RETURN add_registration(const DAT_PROVIDER& table, const DAT_PROVIDER_INFO& info);
DAT_RETURN remove_registration(const DAT_PROVIDER* table, const DAT_PROVIDER_INFO& info);

// A registration that meets the request, which cannot be removed until it is let go of. Otherwise null, and `nearest`
// is raised to the best that any reached.
Registration* hold_registration(const DAT_PROVIDER_INFO& request, Match& nearest);
// True if that was the last hold.
bool let_go(Registration& registration);

// For a forked child, in which the thread that held the lock is gone.
void reset_registrations_lock();

}  // namespace dapple::registry
