// A preloaded library that stands between a provider and rdma-core, and gives the guest's device the traits of a
// profile. The kernel's stack still does all the work. What real hardware would punish by a crash or by silent loss,
// the shim punishes by ending the process.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <mutex>

#include "test/drivers/profiles.hpp"

namespace dapple::test::shim {

const Profile& profile();
extern std::atomic<Fault> fault;

[[noreturn]] void object(const char* why);

// rdma-core's own function of this name.
void* real_function(const char* name);
#define REAL(function)                                                                           \
  ([] {                                                                                          \
    static auto* const real = reinterpret_cast<decltype(&(function))>(real_function(#function)); \
    return real;                                                                                 \
  }())

// Each puts its wrappers into a context that has just been opened.
void wrap_port(ibv_context& context);
void wrap_queues(ibv_context& context);

// Turns an InfiniBand path into one that Soft-RoCE takes. Returns 0 or an errno value.
int translate_path(ibv_context& context, ibv_qp_attr& attributes, int mask);
// Whether the attributes that this thread is about to apply have come from rdma_cm.
extern thread_local bool path_is_from_rdma_cm;

bool allows_remote_writes(std::uint32_t local_key);

// These take a queue pair's number.
void note_last_receive(std::uint32_t pair);
void note_stop(std::uint32_t pair);

// It guards all of the shim's tables, and a fork waits for it.
extern std::mutex lock;

}  // namespace dapple::test::shim
