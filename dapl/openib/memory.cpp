#include "dapl/openib/memory.hpp"

#include <dat2/dat_ib_extensions.h>
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/host/file.hpp"

namespace dapple::transport {
namespace {

// What ibv_dereg_mr asks of the kernel, without the free that follows it. Returns 0 or an errno value.
int kill_key(const ibv_mr& region) {
  struct {
    ib_uverbs_cmd_hdr header;
    ib_uverbs_dereg_mr body;
  } command{{IB_USER_VERBS_CMD_DEREG_MR, sizeof command / 4, 0}, {region.handle}};
  return syscall(SYS_write, region.context->cmd_fd, &command, sizeof command) == sizeof command ? 0 : errno;
}

void leave_for_reaping(Region* region) {
  std::atomic<Region*>& list = region->device.unreaped_regions;
  region->next_unreaped = list.load();
  while (!list.compare_exchange_weak(region->next_unreaped, region)) {
  }
}

// EIO means that the device has gone, and its keys with it.
bool is_dead(int error) { return error == 0 || error == EIO; }

// Whether all of the range is mapped, and pinning it would pass the locked-memory limit.
bool is_over_limit(const void* address, std::uint64_t length) {
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  const std::uintptr_t offset = start % static_cast<std::uintptr_t>(getpagesize());
  rlimit limit{};
  os::Array<char> status;
  if (syscall(SYS_msync, start - offset, offset + length, MS_ASYNC) != 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
      os::read_file("/proc/self/status", UINT16_MAX, status) != 0 || !status.push_back('\0')) {
    return false;
  }
  constexpr char kLabel[] = "VmPin:";
  const char* line = std::strstr(status.data(), kLabel);
  const std::uint64_t pinned = line == nullptr ? 0 : std::strtoull(line + sizeof kLabel - 1, nullptr, 10) * 1024;
  return pinned + offset + length > limit.rlim_cur;
}

Status register_once(Domain& domain, void* address, std::uint64_t length, unsigned access, Region*& region) {
  Device& device = domain.device;
  os::Owned<Region> made = os::Make<Region>{}(Region{device});
  if (made == nullptr) return kNoMemory;
  const auto attempt = [&](unsigned flags) {
    return device.settings.deregistration == Deregistration::verbs
               ? register_memory(*domain.verbs, address, length, flags)
               : register_with_own_mark(*domain.verbs, address, length, flags, made->mark);
  };
  made->verbs = attempt(device.has_windows ? access | IBV_ACCESS_MW_BIND : access);
  // The kernel pins memory for writing if a window might be bound to it, which read-only memory does not allow.
  if (made->verbs == nullptr && errno == EFAULT && device.has_windows) made->verbs = attempt(access);
  if (made->verbs == nullptr) {
    int error = errno;
    if (error == EFAULT && device.traits.hides_pinning_errors && is_over_limit(address, length)) error = ENOMEM;
    if (error != EFAULT) return device.cannot("register memory", error, DAT_RESOURCE_MEMORY_REGION);
    os::log_error("%s: cannot register %llu bytes at %p: they are not all mapped with the rights asked for",
                  device.name, static_cast<unsigned long long>(length), address);
    return bad_argument(3);
  }
  region = made.release();
  return kOk;
}

}  // namespace

Status create_domain(Device& device, Domain*& domain) {
  os::Owned<Domain> made = os::Make<Domain>{}(Domain{device, nullptr});
  if (made == nullptr) return kNoMemory;
  made->verbs = ibv_alloc_pd(device.context);
  if (made->verbs == nullptr) return device.cannot("make a protection domain", errno, DAT_RESOURCE_PROTECTION_DOMAIN);
  domain = made.release();
  return kOk;
}

void destroy(Domain* domain) {
  domain->device.reap_regions();
  ibv_dealloc_pd(domain->verbs);
  os::destroy(domain);
}

unsigned remote_access(const Device& device, std::uint32_t rights) {
  unsigned access = 0;
  if ((rights & DAT_MEM_PRIV_REMOTE_READ_FLAG) != 0) access |= IBV_ACCESS_REMOTE_READ;
  if ((rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG) != 0) access |= IBV_ACCESS_REMOTE_WRITE;
  if ((rights & DAT_IB_MEM_PRIV_REMOTE_ATOMIC) != 0 && device.has_atomics) access |= IBV_ACCESS_REMOTE_ATOMIC;
  return access;
}

Status register_region(Domain& domain, void* address, std::uint64_t length, std::uint32_t rights, Region*& region,
                       Keys& keys) {
  Device& device = domain.device;
  device.reap_regions();
  unsigned access = remote_access(device, rights);
  if ((rights & DAT_MEM_PRIV_LOCAL_WRITE_FLAG) != 0) access |= IBV_ACCESS_LOCAL_WRITE;
  // On iWARP the answer to a read is a write. The right to make it goes with the local key, which no peer is given.
  constexpr unsigned kWriting = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
  const bool needs_read_key =
      device.is_iwarp && device.traits.checks_read_buffers && (access & kWriting) == IBV_ACCESS_LOCAL_WRITE;
  Region* made = nullptr;
  DAPPLE_TRY(register_once(domain, address, length, access, made));
  const Status status = needs_read_key ? register_once(domain, address, length, kWriting, made->for_reads) : kOk;
  if (status.failed()) {
    (void)deregister(made);
    return status;
  }
  keys = {(needs_read_key ? made->for_reads : made)->verbs->lkey, made->verbs->rkey};
  region = made;
  return kOk;
}

Status deregister(Region* region) {
  if (region->for_reads != nullptr) {
    DAPPLE_TRY(deregister(region->for_reads));
    region->for_reads = nullptr;
  }
  const Deregistration mode = region->device.settings.deregistration;
  region->key_is_dead = mode == Deregistration::direct && is_dead(kill_key(*region->verbs));
  if (region->key_is_dead || mode == Deregistration::deferred) {
    remove_mark(region->mark);
    leave_for_reaping(region);
    return kOk;
  }
  const int error =
      mode == Deregistration::verbs ? ibv_dereg_mr(region->verbs) : deregister_with_own_mark(*region->verbs);
  if (!is_dead(error)) {
    os::log_error("%s: cannot deregister memory: %s", region->device.name, os::describe(error));
    return {DAT_INVALID_STATE, DAT_INVALID_STATE_LMR_IN_USE};
  }
  remove_mark(region->mark);
  os::destroy(region);
  return kOk;
}

void finish_deregistering(Domain& domain) { domain.device.reap_regions(); }

void Device::reap_regions() {
  for (Region* region = unreaped_regions.exchange(nullptr); region != nullptr;) {
    if (region->key_is_dead) {
      // The driver's block. ibv_dereg_mr must not see it: the kernel may have given its handle to another region.
      std::free(region->verbs);
    } else {
      deregister_with_own_mark(*region->verbs);
    }
    os::destroy(std::exchange(region, region->next_unreaped));
  }
}

Status create_window(Domain& domain, DAT_RMR_SCOPE scope, Window*& window) {
  ibv_mw* made = ibv_alloc_mw(domain.verbs, scope == DAT_RMR_SCOPE_PZ ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2);
  if (made == nullptr) return domain.device.cannot("make a memory window", errno);
  window = reinterpret_cast<Window*>(made);
  return kOk;
}

void destroy(Window* window) { ibv_dealloc_mw(verbs_of(*window)); }

}  // namespace dapple::transport
