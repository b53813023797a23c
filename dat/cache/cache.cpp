#include "dat/cache/cache.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "dat/os/base/log.hpp"
#include "dat/os/base/wait.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::cache {
namespace {

using registry::kOutOfMemory;

Range pages_of(Range range) {
  const auto within_page = static_cast<std::uint64_t>(getpagesize()) - 1;
  return {range.first & ~within_page, range.last | within_page};
}

}  // namespace

constinit Cache Cache::table_[kPlaces];
constinit Cache::MadeHere Cache::made_here_{};

// A handler alone would be too late for a memory hook that runs in an earlier handler, and _Fork runs none. So the
// kernel clears the flags, and the handler is for kernels before 4.14. The system call is raw because MPIs hook
// madvise.
void Cache::forget_caches_at_fork() {
  if (syscall(SYS_madvise, &made_here_, sizeof made_here_, MADV_WIPEONFORK) == 0) return;
  pthread_atfork(nullptr, nullptr, [] {
    for (std::atomic<bool>& flag : made_here_.places) flag = false;
  });
}

template <typename Action>
DAT_RETURN Cache::as_registrar(DAT_CACHE_HANDLE handle, Action action) {
  if (!is_ours()) return kBadCache;
  os::NoCancel no_cancel;
  os::Guard guard(registrar_);
  return answers_to(handle) ? action() : kBadCache;
}

template <typename Action>
auto Cache::locked(Action action) {
  os::Guard guard(lock_);
  return action();
}

DAT_RETURN Cache::create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_VLEN max_bytes, DAT_CACHE_HANDLE& handle) {
  os::Owned<Ledger> ledger = os::Make<Ledger>{}(max_bytes);
  if (ledger == nullptr) return kOutOfMemory;
  for (Cache& cache : table_) {
    if (cache.taken_.exchange(true)) continue;
    os::Guard registrar(cache.registrar_);
    os::Guard guard(cache.lock_);
    const std::uintptr_t generation = std::max<std::uintptr_t>((cache.handle_ + kPlaces) / kPlaces, 1);
    cache.handle_ = generation * kPlaces + static_cast<std::uintptr_t>(&cache - table_);
    cache.ledger_ = ledger.release();
    cache.ia_ = ia;
    cache.pz_ = pz;
    cache.made_here() = true;
    handle = reinterpret_cast<DAT_CACHE_HANDLE>(cache.handle_);
    return DAT_SUCCESS;
  }
  os::log_error("dat_cache_create: this process already has %zu caches", std::size_t{kPlaces});
  return failure(DAT_INSUFFICIENT_RESOURCES);
}

DAT_RETURN Cache::destroy(DAT_CACHE_HANDLE handle) {
  return as_registrar(handle, [&] {
    {
      os::Guard guard(lock_);
      if (ledger_->stats().regions_in_use != 0) return failure(DAT_INVALID_STATE, DAT_INVALID_STATE_LMR_IN_USE);
      ledger_->invalidate(Range::everything());
    }
    if (const DAT_RETURN result = deregister_stale_and_stuck(); result != DAT_SUCCESS) return result;
    os::destroy(locked([&] { return std::exchange(ledger_, nullptr); }));
    made_here() = false;
    taken_ = false;
    return DAT_RETURN{DAT_SUCCESS};
  });
}

DAT_RETURN Cache::flush(DAT_CACHE_HANDLE handle) {
  return as_registrar(handle, [&] { return deregister_stale_and_stuck(); });
}

DAT_RETURN Cache::deregister_stale() {
  DAT_RETURN outcome = DAT_SUCCESS;
  while (Entry* entry = locked([&] { return ledger_->take_stale(); })) {
    const DAT_RETURN result = dat_lmr_free(entry->region.lmr_handle);
    os::Guard guard(lock_);
    // An abrupt close of the adapter has freed its regions already.
    if (result == DAT_SUCCESS || DAT_GET_TYPE(result) == DAT_INVALID_HANDLE) {
      ledger_->close(*entry);
    } else {
      ledger_->set_aside(*entry);
      outcome = result;
    }
  }
  return outcome;
}

DAT_RETURN Cache::deregister_stale_and_stuck() {
  locked([&] { ledger_->retry_stuck(); });
  return deregister_stale();
}

DAT_RETURN Cache::acquire_slowly(DAT_CACHE_HANDLE handle, Range range, DAT_MEM_PRIV_FLAGS rights,
                                 const DAT_CACHE_REGION*& region) {
  return as_registrar(handle, [&] {
    deregister_stale();
    // Another thread may have registered the range while this one waited.
    Entry* entry = locked([&] { return ledger_->hold_covering(range, rights); });
    DAT_RETURN result = DAT_SUCCESS;
    if (entry == nullptr) {
      locked([&] { ledger_->count_miss(); });
      result = open_entry(pages_of(range), rights, entry);
      if (result == DAT_SUCCESS) result = register_entry(*entry);
    }
    if (result == DAT_SUCCESS) region = &entry->region;
    return result;
  });
}

DAT_RETURN Cache::open_entry(Range pages, DAT_MEM_PRIV_FLAGS rights, Entry*& entry) {
  const DAT_CACHE_STATS& stats = ledger_->stats();
  if (pages.last - pages.first >= std::min(stats.max_bytes, RangeIndex::kLongestEntry)) {
    return failure(DAT_LENGTH_ERROR);
  }
  const std::uint64_t room_for_others = stats.max_bytes - pages.size();
  for (deregister_stale_and_stuck();; deregister_stale()) {
    os::Guard guard(lock_);
    if (stats.bytes <= room_for_others) {
      entry = ledger_->open(pages, rights);
      return entry == nullptr ? kOutOfMemory : DAT_RETURN{DAT_SUCCESS};
    }
    const bool can_make_room = stats.bytes_in_use <= room_for_others && (ledger_->has_stale() || ledger_->evict());
    if (!can_make_room) return failure(DAT_QUEUE_FULL);
  }
}

// Deregisters idle regions until `bytes` are freed or none is left. False if nothing was freed.
bool Cache::evict(std::uint64_t bytes) {
  const auto registered_bytes = [&] { return locked([&] { return ledger_->stats().bytes; }); };
  const std::uint64_t before = registered_bytes();
  while (before - registered_bytes() < bytes && locked([&] { return ledger_->evict(); })) deregister_stale();
  return registered_bytes() < before;
}

DAT_RETURN Cache::register_entry(Entry& entry) {
  DAT_CACHE_REGION& region = entry.region;
  DAT_REGION_DESCRIPTION memory{};
  memory.for_va = reinterpret_cast<DAT_PVOID>(static_cast<std::uintptr_t>(region.address));
  DAT_VLEN registered_length = 0;
  DAT_VADDR registered_address = 0;
  DAT_RETURN result = DAT_SUCCESS;
  // The locked-memory limit or the device's limit may be reached before the cache's own. Evicting makes room there too.
  do {
    result = dat_lmr_create(ia_, DAT_MEM_TYPE_VIRTUAL, memory, region.length, pz_, region.privileges, DAT_VA_TYPE_VA,
                            &region.lmr_handle, &region.lmr_context, &region.rmr_context, &registered_length,
                            &registered_address);
  } while (DAT_GET_TYPE(result) == DAT_INSUFFICIENT_RESOURCES && evict(region.length));

  os::Guard guard(lock_);
  if (result == DAT_SUCCESS) {
    entry.registered = true;
  } else {
    ledger_->abandon(entry);
  }
  return result;
}

}  // namespace dapple::cache
