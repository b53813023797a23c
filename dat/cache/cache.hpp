// A registration cache: its handle, its locks, and the DAT calls that register and deregister what its Ledger records.
//
// Caches live in a fixed table. A handle is a place in that table plus a count of the caches that have had the place.
// So a stale handle, or a memory hook that races with dat_cache_destroy, still finds a lock to take, and then gets an
// error. A memory hook is a program's own free or munmap, which may call us while it holds its allocator's lock.
#pragma once

#include <atomic>
#include <cstdint>

#include "dat/cache/ledger.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/providers/status.hpp"

namespace dapple::cache {

using registry::failure;

inline constexpr DAT_RETURN kBadCache = failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE1);

class alignas(64) Cache {
 public:
  static DAT_RETURN create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_VLEN max_bytes, DAT_CACHE_HANDLE& handle);
  // Any value maps to some place in the table. The calls below check that the cache there has this handle.
  static Cache& at(DAT_CACHE_HANDLE handle) { return table_[reinterpret_cast<std::uintptr_t>(handle) % kPlaces]; }

  // Runs `action(Ledger&)` under `lock_`, so it is safe in a memory hook.
  template <typename Action>
  DAT_RETURN with_ledger(DAT_CACHE_HANDLE handle, Action action) {
    if (!is_ours()) return kBadCache;
    os::Guard guard(lock_);
    return answers_to(handle) ? action(*ledger_) : kBadCache;
  }

  // The rest of dat_cache_acquire, for when the range is not cached or some region is waiting to be deregistered.
  DAT_RETURN acquire_slowly(DAT_CACHE_HANDLE handle, Range range, DAT_MEM_PRIV_FLAGS rights,
                            const DAT_CACHE_REGION*& region);
  DAT_RETURN flush(DAT_CACHE_HANDLE handle);
  DAT_RETURN destroy(DAT_CACHE_HANDLE handle);

 private:
  static constexpr std::uintptr_t kPlaces = 1024;

  // For each place, whether this very process made the cache there. A fork clears them all. They fill whole pages of
  // any size, because the kernel clears only whole pages.
  struct alignas(64 << 10) MadeHere {
    std::atomic<bool> places[kPlaces];
  };

  [[gnu::constructor]] static void forget_caches_at_fork();
  std::atomic<bool>& made_here() const { return made_here_.places[this - table_]; }
  // False in a forked child, which must not take the locks: another of its parent's threads may have held them.
  bool is_ours() const { return made_here().load(std::memory_order_relaxed); }
  bool answers_to(DAT_CACHE_HANDLE handle) const {
    return reinterpret_cast<std::uintptr_t>(handle) == handle_ && ledger_ != nullptr;
  }

  template <typename Action>
  DAT_RETURN as_registrar(DAT_CACHE_HANDLE handle, Action action);
  template <typename Action>
  auto locked(Action action);

  // The caller of these holds `registrar_`.
  DAT_RETURN deregister_stale();
  DAT_RETURN deregister_stale_and_stuck();
  DAT_RETURN open_entry(Range pages, DAT_MEM_PRIV_FLAGS rights, Entry*& entry);
  DAT_RETURN register_entry(Entry& entry);
  bool evict(std::uint64_t bytes);

  static Cache table_[kPlaces];
  static MadeHere made_here_;

  os::Mutex registrar_;  // Held across calls into the provider, so never taken by a hook. Taken before `lock_`.
  os::SpinLock lock_;    // Guards the ledger's contents. Only the private heap is called under it.
  std::atomic<bool> taken_{false};  // A forked child leaves its parent's places taken.

  // These change only while both locks are held.
  std::uintptr_t handle_ = 0;
  Ledger* ledger_ = nullptr;
  DAT_IA_HANDLE ia_ = DAT_HANDLE_NULL;
  DAT_PZ_HANDLE pz_ = DAT_HANDLE_NULL;
};

}  // namespace dapple::cache
