// The device's attributes, its events and its memory.
#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <unordered_map>

#include "test/drivers/shim/shim.hpp"

#undef ibv_reg_mr

namespace dapple::test::shim {
namespace {

auto& access_by_key = *new std::unordered_map<std::uint32_t, int>;

constexpr unsigned kWindowFlags = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B;

[[gnu::constructor]] void follow_forks() {
  const auto unlock = [] { lock.unlock(); };
  pthread_atfork([] { lock.lock(); }, unlock, unlock);
}

ibv_mw* refuse_window(ibv_pd* /*domain*/, ibv_mw_type /*type*/) {
  errno = EOPNOTSUPP;
  return nullptr;
}

}  // namespace

std::atomic<Fault> fault{Fault::none};
std::mutex lock;

const Profile& profile() {
  static const Profile* const chosen = chosen_profile();
  if (chosen == nullptr) object("DAPPLE_PROFILE names no profile");
  return *chosen;
}

void object(const char* why) {
  std::fprintf(stderr, "shim: %s\n", why);
  std::abort();
}

void* real_function(const char* name) {
  static void* const rdma_core = dlopen("librdmacm.so.1", RTLD_NOW);
  void* function = dlsym(rdma_core, name);
  if (function == nullptr) object(name);
  return function;
}

bool allows_remote_writes(std::uint32_t local_key) {
  const std::lock_guard guard(lock);
  const auto found = access_by_key.find(local_key);
  return found == access_by_key.end() || (found->second & IBV_ACCESS_REMOTE_WRITE) != 0;
}

extern "C" {

void dapple_shim_inject(Fault injected) {
  fault = injected;
  fault.notify_all();
}

ibv_context* ibv_open_device(ibv_device* device) {
  if ((device->transport_type == IBV_TRANSPORT_IWARP) != (profile().fabric == Fabric::iwarp)) {
    object("an iWARP profile needs the place siw, and any other needs Soft-RoCE");
  }
  ibv_context* context = REAL(ibv_open_device)(device);
  if (context == nullptr) return nullptr;
  wrap_port(*context);
  wrap_queues(*context);
  // Software iWARP's library takes one offset in a context's mappings for an error. This queue covers it.
  if (profile().fabric == Fabric::iwarp) ibv_create_cq(context, 32768, nullptr, nullptr, 0);
  if (profile().windows == WindowClaims::none || profile().windows == WindowClaims::false_ones) {
    context->ops.alloc_mw = refuse_window;
  }
  return context;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* attributes) {
  if (const int error = REAL(ibv_query_device)(context, attributes)) return error;
  for (int* segments : {&attributes->max_sge, &attributes->max_sge_rd, &attributes->max_srq_sge}) {
    *segments = std::min(*segments, profile().segments);
  }
  if (!profile().has_shared_queues) attributes->max_srq = attributes->max_srq_wr = attributes->max_srq_sge = 0;
  if (!profile().has_atomics) attributes->atomic_cap = IBV_ATOMIC_NONE;
  if (!profile().resizes) attributes->device_cap_flags &= ~unsigned{IBV_DEVICE_SRQ_RESIZE};
  if (profile().windows == WindowClaims::none) attributes->device_cap_flags &= ~kWindowFlags;
  if (profile().windows == WindowClaims::none || profile().windows == WindowClaims::uncounted) attributes->max_mw = 0;
  return 0;
}

int ibv_get_async_event(ibv_context* context, ibv_async_event* event) {
  for (;;) {
    if (const int result = REAL(ibv_get_async_event)(context, event)) return result;
    if (event->event_type != IBV_EVENT_QP_LAST_WQE_REACHED) return 0;
    note_last_receive(event->element.qp->qp_num);
    if (profile().tells_last_receive) return 0;
    ibv_ack_async_event(event);
  }
}

ibv_mr* ibv_reg_mr(ibv_pd* domain, void* address, size_t length, int access) {
  ibv_mr* region = REAL(ibv_reg_mr)(domain, address, length, access);
  if (region == nullptr && profile().hides_pinning_errors) errno = EFAULT;
  if (region != nullptr && profile().fabric == Fabric::iwarp) {
    const std::lock_guard guard(lock);
    access_by_key[region->lkey] = access;
  }
  return region;
}
}

}  // namespace dapple::test::shim
