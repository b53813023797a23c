#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include <array>
#include <atomic>

#include "dapl/core/object/object.hpp"
#include "dapl/transport/connector.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dapl/transport/workers.hpp"
#include "dat/os/heap/key_index.hpp"

namespace dapple {

// What the objects of an open adapter share: the device, the threads, and the lists of each other. It knows none of
// their types. Ia, which opens and closes it, does.
class Adapter : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_IA;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_IA};

  // The zone, EVDs and SRQ that a queue pair was made with. Any may be null.
  using PairResources = std::array<const Object*, 4>;

  // The handle that consumers know.
  DAT_IA_HANDLE handle();
  const char* name() const { return name_; }
  DAT_IA_ADDRESS_PTR address() { return &capabilities_.address.any; }
  const transport::Capabilities& capabilities() const { return capabilities_; }
  transport::Device& device() { return *device_; }
  EventLoop& loop() { return loop_; }
  Workers& workers() { return workers_; }
  // Whether libdat.so.1 opened it. Such a consumer has shorter events, and knows no extension.
  bool serves_v1() const { return serves_v1_; }
  bool device_lost() const { return device_lost_; }
  // Whether it was opened before a fork, by the parent of this process.
  bool inherited() const { return process_ != os::process_id(); }
  // How long an accepted connection waits for the other side to confirm it.
  os::Microseconds accept_timeout() const { return accept_timeout_; }

  // The memory lock guards the list of LMRs, and the control lock the others.
  os::List<Object, Object>& objects(DAT_HANDLE_TYPE type) { return objects_[type]; }
  // A memory hook may take it, so only the heap and Task::schedule are called under it. It also guards what each RMR is
  // bound to, and the three indices.
  os::SpinLock& memory_lock() { return memory_lock_; }
  os::KeyIndex& lmrs_by_local_key() { return lmrs_by_local_key_; }
  // LMRs and bound RMRs, as Objects.
  os::KeyIndex& regions_by_remote_key() { return regions_by_remote_key_; }
  os::KeyIndex& datagram_routes() { return datagram_routes_; }
  // Brackets the part of dat_lmr_free that holds no lock, for which a close waits.
  void begin_deregistration() { deregistrations_.fetch_add(1); }
  void end_deregistration();

  // Destroys a stopped pair with nobody waiting for that. Returns false, having done nothing, if memory runs out.
  [[nodiscard]] bool abandon(transport::QueuePair* pair, const PairResources& resources);
  // Waits, letting go of the control lock, until no abandoned pair needs `resource`.
  void await_abandoned_pairs(const Object& resource);

  // Not under an EVD's lock.
  void post_async(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason);
  // The device has lost completions of that EVD.
  void report_overrun(const Object& evd) const { handlers_.overrun(evd); }

  void count(DAT_IA_COUNTERS counter) { counters_[counter].fetch_add(1, std::memory_order_relaxed); }
  std::uint64_t read_counter(int counter, bool reset);

 protected:
  struct Handlers {
    Callback<DAT_EVENT_NUMBER, DAT_HANDLE, DAT_COUNT> async_event;
    Callback<const Object&> overrun;
  };

  Adapter(const DAT_PROVIDER_INFO& entry, const Handlers& handlers);

  // The first LMR, or null once there is none and no other thread is freeing one.
  Object* next_lmr_to_destroy();

  transport::Device* device_ = nullptr;
  transport::Capabilities capabilities_{};
  bool device_lost_ = false;

 private:
  struct AbandonedPair;

  const char* const name_;
  const bool serves_v1_;
  const Handlers handlers_;
  const pid_t process_ = os::process_id();
  const os::Microseconds accept_timeout_;
  EventLoop loop_;
  Workers workers_{loop_};
  os::List<Object, Object> objects_[kHandleTypes];
  os::List<AbandonedPair> abandoned_pairs_;
  os::SpinLock memory_lock_;
  os::KeyIndex lmrs_by_local_key_;
  os::KeyIndex regions_by_remote_key_;
  os::KeyIndex datagram_routes_;
  std::atomic<std::uint32_t> deregistrations_{0};
  std::atomic<std::uint64_t> counters_[DCNT_IA_ALL_COUNTERS] = {};
};

}  // namespace dapple
