#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include <atomic>

#include "dapl/core/api/async_stream.hpp"
#include "dapl/core/api/registration.hpp"
#include "dapl/core/object/object.hpp"
#include "dapl/transport/connector.hpp"
#include "dapl/transport/event_loop.hpp"

namespace dapple {

class Evd;
struct NamedAttributes;

// An open interface adapter: a device, its thread, and every object made from it.
class Ia : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_IA;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_IA};

  explicit Ia(const Registration& registration);

  // These take the control lock themselves.
  static Status open(const char* name, DAT_COUNT async_length, DAT_EVD_HANDLE* async_evd, DAT_IA_HANDLE* handle);
  static Status open_for_query(const char* name, Ia*& ia);
  Status close(DAT_CLOSE_FLAGS flags);

  Status query(DAT_EVD_HANDLE* async_evd, DAT_IA_ATTR_MASK adapter_mask, DAT_IA_ATTR* adapter,
               DAT_PROVIDER_ATTR_MASK provider_mask, DAT_PROVIDER_ATTR* provider_attributes);

  // The handle that consumers know.
  DAT_IA_HANDLE handle();
  const char* name() const { return registration_.info.ia_name; }
  DAT_IA_ADDRESS_PTR address() { return &capabilities_.address.any; }
  const transport::Capabilities& capabilities() const { return capabilities_; }
  transport::Device& device() { return *device_; }
  EventLoop& loop() { return loop_; }
  bool device_lost() const { return device_lost_; }
  bool inherited() const { return process_ != os::process_id(); }

  // The memory lock guards the list of LMRs, and the control lock the others.
  os::List<Object, Object>& objects(DAT_HANDLE_TYPE type) { return objects_[type]; }
  // A leaf that a memory hook may take. It also guards what each RMR is bound to.
  os::SpinLock& memory_lock() { return memory_lock_; }
  // Brackets the part of dat_lmr_free that holds no lock, for which a close waits.
  void begin_deregistration() { deregistrations_.fetch_add(1); }
  void end_deregistration();

  // Not under an EVD's lock.
  void post_async(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason);

  void count(DAT_IA_COUNTERS counter) { counters_[counter].fetch_add(1, std::memory_order_relaxed); }
  std::uint64_t read_counter(int counter, bool reset);

 private:
  static Status start(const char* name, bool query_only, Ia*& ia);
  Status open_async_stream(DAT_COUNT length, DAT_EVD_HANDLE* evd);
  bool has_consumer_objects();
  void destroy_objects();
  template <typename T>
  void destroy_all();
  void destroy_regions();
  void finish();
  void on_device_lost();

  const Registration& registration_;
  const pid_t process_ = os::process_id();
  EventLoop loop_;
  transport::Device* device_ = nullptr;
  transport::Capabilities capabilities_{};
  bool device_lost_ = false;
  os::List<Object, Object> objects_[kHandleTypes];
  os::SpinLock memory_lock_;
  std::atomic<std::uint32_t> deregistrations_{0};
  AsyncStream async_;
  Evd* own_async_evd_ = nullptr;
  NamedAttributes* named_ = nullptr;
  std::atomic<std::uint64_t> counters_[DCNT_IA_ALL_COUNTERS] = {};
};

}  // namespace dapple
