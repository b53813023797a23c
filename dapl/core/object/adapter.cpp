#include "dapl/core/object/adapter.hpp"

#include <algorithm>
#include <climits>

#include "dat/os/base/environment.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// Set in the count of deregistrations while a close waits for it.
constexpr std::uint32_t kAwaited = 1U << 31;

// The other side's adapter confirms by itself, so only a process that is stopped or cut off takes this long.
constexpr std::uint64_t kAcceptTimeoutMs = 30'000;

}  // namespace

struct Adapter::AbandonedPair : os::ListNode<> {
  explicit AbandonedPair(const PairResources& held) : resources(held) {}
  ~AbandonedPair() { unlist(); }

  void on_destroyed() { os::destroy(this); }

  const PairResources resources;
};

Adapter::Adapter(const DAT_PROVIDER_INFO& entry, const Handlers& handlers)
    : Object(*this, kType),
      name_(entry.ia_name),
      serves_v1_(entry.dapl_version_major == 1),
      handlers_(handlers),
      accept_timeout_(os::number_variable("DAPL_ACCEPT_TIMEOUT_MS", 1, INT_MAX).value_or(kAcceptTimeoutMs) *
                      os::kMillisecond) {}

DAT_IA_HANDLE Adapter::handle() {
  DAT_IA_HANDLE index = nullptr;
  return dats_get_ia_handle(this, &index) == DAT_SUCCESS ? index : this;
}

void Adapter::end_deregistration() {
  if ((deregistrations_.fetch_sub(1) & kAwaited) != 0) os::futex_wake(deregistrations_);
}

// A memory hook on another thread may be freeing them too.
Object* Adapter::next_lmr_to_destroy() {
  for (;;) {
    memory_lock_.lock();
    Object* lmr = objects_[DAT_HANDLE_TYPE_LMR].front();
    const std::uint32_t elsewhere = deregistrations_.fetch_or(kAwaited) | kAwaited;
    memory_lock_.unlock();
    if (lmr != nullptr || elsewhere == kAwaited) return lmr;
    os::futex_wait(deregistrations_, elsewhere);
  }
}

bool Adapter::abandon(transport::QueuePair* pair, const PairResources& resources) {
  os::Owned<AbandonedPair> record = os::Make<AbandonedPair>{}(resources);
  if (record == nullptr) return false;
  if (!transport::retire(pair, workers_, Callback<>::to<&AbandonedPair::on_destroyed>(record.get()))) {
    abandoned_pairs_.push_back(*record.release());
  }
  return true;
}

void Adapter::await_abandoned_pairs(const Object& resource) {
  loop_.wait_until([&] {
    for (const AbandonedPair& pair : abandoned_pairs_) {
      if (std::find(pair.resources.begin(), pair.resources.end(), &resource) != pair.resources.end()) return false;
    }
    return true;
  });
}

void Adapter::post_async(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason) {
  count(DCNT_IA_ASYNC_ERROR);
  os::log(os::Topic::events, "%s: async event %#x for %p, reason %d", name(), number, subject, reason);
  handlers_.async_event(number, subject, reason);
}

std::uint64_t Adapter::read_counter(int counter, bool reset) {
  return reset ? counters_[counter].exchange(0) : counters_[counter].load();
}

}  // namespace dapple
