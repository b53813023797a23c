#include "dat/v1/regions.hpp"

#include <pthread.h>

#include "dat/os/base/lock.hpp"

namespace dapple::v1 {
namespace {

struct Records {
  os::SpinLock lock;
  os::List<Region> all;
  os::KeyIndex by_handle;
  os::KeyIndex by_key;

  void remove(Region& region) {
    region.unlist();
    by_handle.remove(region.by_handle);
    by_key.remove(region.by_key);
  }
};

constinit Records records;

// A child can use no LMR of its parent's, and another thread may have been changing their records.
[[gnu::constructor]] void forget_after_fork() {
  pthread_atfork(nullptr, nullptr, [] { new (&records) Records; });
}

[[gnu::destructor]] void report_leaks_at_exit() { os::report_leaks(); }

std::uint64_t number_of(DAT_HANDLE handle) { return reinterpret_cast<std::uintptr_t>(handle); }
std::uint64_t key_of(DAT_IA_HANDLE ia, DAT_LMR_CONTEXT key) { return number_of(ia) << 32 | key; }

}  // namespace

void keep_region(os::Owned<Region> region) {
  Region& kept = *region.release();
  const os::Guard guard(records.lock);
  records.all.push_back(kept);
  records.by_handle.add(kept.by_handle, number_of(kept.lmr), &kept);
  records.by_key.add(kept.by_key, key_of(kept.ia, kept.key), &kept);
}

os::Owned<Region> take_region(DAT_LMR_HANDLE lmr) {
  const os::Guard guard(records.lock);
  auto* region = static_cast<Region*>(records.by_handle.find(number_of(lmr)));
  if (region != nullptr) records.remove(*region);
  return os::Owned<Region>(region);
}

DAT_LMR_HANDLE find_lmr(DAT_IA_HANDLE ia, DAT_LMR_CONTEXT key) {
  const os::Guard guard(records.lock);
  const auto* region = static_cast<const Region*>(records.by_key.find(key_of(ia, key)));
  return region == nullptr ? nullptr : region->lmr;
}

void drop_regions_of(DAT_IA_HANDLE ia) {
  const os::Guard guard(records.lock);
  for (Region& region : records.all) {
    if (region.ia != ia) continue;
    records.remove(region);
    os::destroy(&region);
  }
}

}  // namespace dapple::v1
