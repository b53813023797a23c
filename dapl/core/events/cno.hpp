#pragma once

#include <atomic>
#include <cstdint>

#include "dapl/core/object/object.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple {

class Evd;

// A consumer notification object. Its signal is raised for as long as a waiter has reason to wake; that of a CNO made
// with a descriptor is that descriptor.
class Cno : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_CNO;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_CNO};

  Cno(Ia& ia, DAT_OS_WAIT_PROXY_AGENT agent, bool exposed);

  static Status create(Ia& ia, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE* handle);
  static Status create_with_descriptor(Ia& ia, DAT_FD* descriptor, DAT_CNO_HANDLE* handle);
  Status modify_agent(DAT_OS_WAIT_PROXY_AGENT agent);
  Status query(DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM* result);
  Status take_trigger(DAT_EVD_HANDLE* evd);
  Status free();
  void destroy();

  // Needs no control lock.
  Status wait(DAT_TIMEOUT timeout, DAT_EVD_HANDLE* evd);

  void add_evd() { ++evds_; }
  void remove_evd(const Evd& evd);
  // Under the EVD's lock.
  void trigger(Evd& evd);
  // Sends the present waiters away with a null EVD.
  void release_waiters();
  // The adapter is closing: what that flushes triggers nothing.
  void silence();

 private:
  static Status open(Ia& ia, DAT_OS_WAIT_PROXY_AGENT agent, bool exposed, DAT_CNO_HANDLE* handle);
  void call_agent();

  // Under the lock.
  Evd* clear_trigger();
  void leave(std::uint32_t generation);
  void update_signal();

  const bool exposed_;
  int evds_ = 0;  // The control lock guards it.
  Task agent_call_;

  os::SpinLock lock_;  // Guards the rest.
  os::Signal signal_;
  bool raised_ = false;
  bool triggered_ = false;
  bool silenced_ = false;
  Evd* last_evd_ = nullptr;
  DAT_OS_WAIT_PROXY_AGENT agent_;
  DAT_OS_WAIT_PROXY_AGENT due_agent_{};
  std::uint32_t generation_ = 0;  // Waiters of an earlier one have been released.
  std::uint32_t released_ = 0;    // Those that have yet to leave.
  std::atomic<std::uint32_t> waiters_{0};
};

}  // namespace dapple
