#pragma once

#include <atomic>
#include <cstdint>

#include "dapl/core/object/object.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple {

// A consumer notification object. Its waiters sleep on a futex. One that was made with a descriptor also keeps that
// readable while it is triggered.
class Cno : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_CNO;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_CNO};

  Cno(Adapter& adapter, DAT_OS_WAIT_PROXY_AGENT agent, bool exposed);

  static Status create(Adapter& adapter, DAT_OS_WAIT_PROXY_AGENT agent, DAT_CNO_HANDLE* handle);
  static Status create_with_descriptor(Adapter& adapter, DAT_FD* descriptor, DAT_CNO_HANDLE* handle);
  Status modify_agent(DAT_OS_WAIT_PROXY_AGENT agent);
  Status query(DAT_CNO_PARAM_MASK mask, DAT_CNO_PARAM* result);
  Status take_trigger(DAT_EVD_HANDLE* evd);
  Status free();
  void destroy();

  // Needs no control lock.
  Status wait(DAT_TIMEOUT timeout, DAT_EVD_HANDLE* evd);

  void add_evd() { ++evds_; }
  void remove_evd(DAT_EVD_HANDLE evd);
  // Under the EVD's lock.
  void trigger(DAT_EVD_HANDLE evd);
  // Whether another trigger would change nothing: it is triggered, and the consumer has never asked. Some programs
  // attach a CNO and then only poll.
  bool is_ignored();
  // Sends the present waiters away with a null EVD.
  void release_waiters();
  // The adapter is closing: what that flushes triggers nothing.
  void silence();

 private:
  static Status open(Adapter& adapter, DAT_OS_WAIT_PROXY_AGENT agent, bool exposed, DAT_CNO_HANDLE* handle);
  void call_agent();
  void rouse_evds();

  // Under the lock.
  void attend();
  DAT_EVD_HANDLE clear_trigger();
  void wake_waiters();
  void leave(std::uint32_t generation);

  const bool exposed_;
  int evds_ = 0;  // The control lock guards it.
  Task agent_call_;
  Task first_attention_;

  os::SpinLock lock_;  // Guards the rest.
  os::Signal signal_;
  bool triggered_ = false;
  bool silenced_ = false;
  bool attended_;
  DAT_EVD_HANDLE last_evd_ = nullptr;
  DAT_OS_WAIT_PROXY_AGENT agent_;
  DAT_OS_WAIT_PROXY_AGENT due_agent_{};
  std::uint32_t generation_ = 0;  // Waiters of an earlier one have been released.
  std::uint32_t released_ = 0;    // Those that have yet to leave.
  std::atomic<std::uint32_t> waiters_{0};
  std::atomic<std::uint32_t> wakes_{0};
};

}  // namespace dapple
