#include "dapl/core/api/registration.hpp"

#include <pthread.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "dapl/core/api/async_stream.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

constexpr std::size_t kMostOfOneName = 16;

constinit os::SpinLock registrations_lock;  // No other lock is taken under it.
constinit os::List<Registration> registrations;

// Nothing is locked before the fork: a thread inside a malloc hook may need our locks while fork waits for malloc's.
[[gnu::constructor]] void prepare_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    registrations_lock.unlock();
    Object::forget_slots();
    AsyncStream::forget_all();
  });
}

// The caller holds the lock.
template <typename Predicate>
Registration* first_named(const char* name, Predicate matches) {
  for (Registration& registration : registrations) {
    if (std::strcmp(registration.info.ia_name, name) == 0 && matches(registration)) return &registration;
  }
  return nullptr;
}

template <typename Predicate>
Registration* search(const char* name, Predicate matches) {
  const os::Guard guard(registrations_lock);
  return first_named(name, matches);
}

auto has_ordinal(std::size_t ordinal) {
  return [ordinal](const Registration& registration) { return registration.ordinal == ordinal; };
}

// A registry tells ia_open only the name. But it calls the function in the table of the entry that it chose, so each
// entry of a name gets a function of its own.
template <std::size_t ordinal>
DAT_RETURN open_entry(char* name, DAT_COUNT async_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* ia) {
  Registration* entry = name == nullptr ? nullptr : search(name, has_ordinal(ordinal));
  return provider_table().ia_open_func(entry == nullptr ? name : entry->info.ia_name, async_length, async_evd, ia);
}

constexpr auto kOpenFunctions = []<std::size_t... ordinals>(std::index_sequence<ordinals...>) {
  return std::array{open_entry<ordinals>...};
}
(std::make_index_sequence<kMostOfOneName>{});

// Gives it the lowest ordinal that is free. False if there is none.
bool enlist(Registration& registration) {
  const os::Guard guard(registrations_lock);
  while (first_named(registration.info.ia_name, has_ordinal(registration.ordinal)) != nullptr) {
    if (++registration.ordinal == kMostOfOneName) return false;
  }
  registration.table.ia_open_func = kOpenFunctions[registration.ordinal];
  registrations.push_back(registration);
  return true;
}

void discard(Registration* registration) {
  {
    const os::Guard guard(registrations_lock);
    registration->unlist();
  }
  os::destroy(registration);
}

}  // namespace

void Registration::add(const DAT_PROVIDER_INFO& info, const char* parameters) {
  os::Owned<Registration> made = os::Make<Registration>{}();
  if (made != nullptr) made->parameters = os::duplicate(parameters == nullptr ? "" : parameters);
  if (made == nullptr || made->parameters == nullptr) {
    errno = ENOMEM;
    return;
  }
  // These last as long as the name is registered, which may be beyond the last close.
  os::keep_forever(made.get());
  os::keep_forever(made->parameters);
  made->info = info;
  made->table = provider_table();
  made->table.device_name = made->info.ia_name;
  if (!enlist(*made)) {
    os::log_error("%s: more than %zu entries of this name are in use at once", info.ia_name, kMostOfOneName);
    return;
  }

  Registration* registration = made.release();
  const DAT_RETURN added = dat_registry_add_provider(&registration->table, &info);
  if (added != DAT_SUCCESS) discard(registration);
  if (DAT_GET_TYPE(added) == DAT_INSUFFICIENT_RESOURCES) errno = ENOMEM;
}

void Registration::remove(const DAT_PROVIDER_INFO& info) {
  Registration* registration = search(info.ia_name, [&](const Registration& other) {
    return other.info.is_thread_safe == info.is_thread_safe &&
           other.info.dapl_version_major == info.dapl_version_major &&
           other.info.dapl_version_minor == info.dapl_version_minor;
  });
  if (registration == nullptr) return;
  if (DAT_GET_TYPE(dat_registry_remove_provider(&registration->table, &info)) != DAT_PROVIDER_IN_USE) {
    discard(registration);
  }
}

const Registration* Registration::find(const char* name) {
  const Registration* found = search(name, [&](const Registration& other) { return other.info.ia_name == name; });
  if (found != nullptr) return found;
  // The incumbent's registry makes a quick query with no table, on behalf of the nonthreadsafe entry for DAT 2.
  found = search(name, [](const Registration& other) {
    return other.info.is_thread_safe == DAT_FALSE && other.info.dapl_version_major == DAT_VERSION_MAJOR;
  });
  return found != nullptr ? found : search(name, [](const Registration&) { return true; });
}

}  // namespace dapple
