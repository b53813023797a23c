// Domains, regions and windows. Nothing is pinned: a key is only a permission to use addresses.
#include "dapl/shm/engine/memory.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

// MADV_POPULATE_READ and MADV_POPULATE_WRITE, which older headers lack.
constexpr int kPopulateRead = 22;
constexpr int kPopulateWrite = 23;

std::uintptr_t page_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) & -static_cast<std::uintptr_t>(getpagesize());
}

// Trying every page for its rights would make a large region resident, so the two ends stand for the rest.
bool is_usable(const Device& device, const char* start, std::size_t length, std::uint32_t rights) {
  const char* last = start + length - 1;
  if (syscall(SYS_msync, page_of(start), page_of(last) - page_of(start) + 1, MS_ASYNC) != 0) return false;
  return !device.checks_rights || (page_allows(start, rights) && page_allows(last, rights));
}

// What has arrived would have landed by now on a device, so it does before the key goes.
void retire_key(Device& device, std::uint32_t index) {
  device.engine.catch_up();
  if (const std::uint32_t key = device.keys.kill(index); key != 0) device.engine.await_copies(key);
}

template <typename Holder>
Status create_key_holder(const Holder& initial, Holder*& holder) {
  os::Owned<Holder> made = os::Make<Holder>{}(initial);
  if (made == nullptr) return kNoMemory;
  const os::Guard guard(initial.domain.device.engine);
  DAPPLE_TRY(initial.domain.device.keys.take_index(made->index));
  holder = made.release();
  return kOk;
}

template <typename Holder>
void destroy_key_holder(Holder* holder) {
  Device& device = holder->domain.device;
  const os::Guard guard(device.engine);
  retire_key(device, holder->index);
  device.keys.return_index(holder->index);
  os::destroy(holder);
}

}  // namespace

bool page_allows(const void* address, std::uint32_t rights) {
  return syscall(SYS_madvise, page_of(address), 1UL, (rights & kLocalWrite) != 0 ? kPopulateWrite : kPopulateRead) == 0;
}

Status create_domain(Device& device, Domain*& domain) {
  domain = os::Make<Domain>{}(Domain{device, ++device.last_domain}).release();
  return domain != nullptr ? kOk : kNoMemory;
}

void destroy(Domain* domain) { os::destroy(domain); }

Status register_region(Domain& domain, void* address, std::uint64_t length, std::uint32_t rights, Region*& region,
                       Keys& keys) {
  if (!is_usable(domain.device, static_cast<const char*>(address), length, rights)) return bad_argument(3);
  DAPPLE_TRY(create_key_holder(Region{domain, 0}, region));
  const Grant grant{reinterpret_cast<std::uintptr_t>(address), length, domain.number, 0, rights | kLocalRead, 0};
  const os::Guard guard(domain.device.engine);
  keys.local = keys.remote = domain.device.keys.grant(region->index, grant);
  return kOk;
}

Status deregister(Region* region) {
  destroy_key_holder(region);
  return kOk;
}

Status create_window(Domain& domain, DAT_RMR_SCOPE scope, Window*& window) {
  return create_key_holder(Window{domain, 0, scope == DAT_RMR_SCOPE_EP}, window);
}

void destroy(Window* window) { destroy_key_holder(window); }

std::uint32_t Window::bind(std::uint32_t pair, const Binding& binding) const {
  retire_key(domain.device, index);
  if (binding.length == 0) return 0;
  const std::uint32_t rights = binding.rights & (kRemoteRead | kRemoteWrite | kRemoteAtomic);
  return domain.device.keys.grant(index,
                                  {binding.address, binding.length, domain.number, for_one_pair ? pair : 0, rights, 0});
}

}  // namespace dapple::transport
