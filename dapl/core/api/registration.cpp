#include "dapl/core/api/registration.hpp"

#include <pthread.h>

#include <cerrno>
#include <cstring>

#include "dapl/core/api/async_stream.hpp"
#include "dat/os/base/lock.hpp"

namespace dapple {
namespace {

constinit os::SpinLock registrations_lock;  // A leaf.
constinit os::List<Registration> registrations;

// Nothing is locked before the fork: a thread inside a malloc hook may need our locks while fork waits for malloc's.
[[gnu::constructor]] void prepare_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    registrations_lock.unlock();
    Object::forget_slots();
    AsyncStream::forget_all();
  });
}

template <typename Predicate>
Registration* search(Predicate matches) {
  const os::Guard guard(registrations_lock);
  for (Registration& registration : registrations) {
    if (matches(registration.info)) return &registration;
  }
  return nullptr;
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

  Registration* registration = made.release();
  {
    const os::Guard guard(registrations_lock);
    registrations.push_back(*registration);
  }
  const DAT_RETURN added = dat_registry_add_provider(&registration->table, &info);
  if (added != DAT_SUCCESS) discard(registration);
  if (DAT_GET_TYPE(added) == DAT_INSUFFICIENT_RESOURCES) errno = ENOMEM;
}

void Registration::remove(const DAT_PROVIDER_INFO& info) {
  Registration* registration = search([&](const DAT_PROVIDER_INFO& other) {
    return std::strcmp(other.ia_name, info.ia_name) == 0 && other.is_thread_safe == info.is_thread_safe &&
           other.dapl_version_major == info.dapl_version_major;
  });
  if (registration == nullptr) return;
  if (DAT_GET_TYPE(dat_registry_remove_provider(&registration->table, &info)) != DAT_PROVIDER_IN_USE) {
    discard(registration);
  }
}

const Registration* Registration::find(const char* name) {
  return search([&](const DAT_PROVIDER_INFO& other) { return std::strcmp(other.ia_name, name) == 0; });
}

}  // namespace dapple
