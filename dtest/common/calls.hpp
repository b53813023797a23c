// Set-up and tear-down calls: checked, timed, and undone when their handle goes out of scope.
#pragma once

#include <dat2/udat.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "dtest/common/clock.hpp"
#include "dtest/common/text.hpp"

namespace dapple::tools {

// Such as "DAT_INVALID_HANDLE (DAT_INVALID_HANDLE_EP)".
std::string describe(DAT_RETURN status);

struct CallFailure : Failure {
  CallFailure(const std::string& message, DAT_RETURN status) : Failure(message), type(DAT_GET_TYPE(status)) {}

  DAT_RETURN type;
};

[[noreturn]] void fail_call(const char* call, DAT_RETURN status);

inline void check(const char* call, DAT_RETURN status) {
  if (status != DAT_SUCCESS) fail_call(call, status);
}

// Threads may share one, but must have ended before its totals are read.
class CallLog {
 public:
  struct Total {
    std::string call;
    unsigned count;
    Seconds time;
  };

  // With a `speaker`, each call is also written to stderr after that name.
  explicit CallLog(const char* speaker = nullptr) : speaker_(speaker) {}

  template <class Call>
  DAT_RETURN attempt(const char* name, Call call) {
    const Seconds start = now();
    const DAT_RETURN status = call();
    record(name, status, now() - start);
    return status;
  }

  template <class Call>
  void run(const char* name, Call call) {
    check(name, attempt(name, call));
  }

  // For destructors, which cannot throw: check_releases() does it for them.
  template <class Call>
  void release(const char* name, Call call) {
    const DAT_RETURN status = attempt(name, call);
    const std::lock_guard lock(mutex_);
    if (release_status_ != DAT_SUCCESS) return;
    release_name_ = name;
    release_status_ = status;
  }
  void check_releases() { check(release_name_, std::exchange(release_status_, DAT_SUCCESS)); }

  bool is_verbose() const { return speaker_ != nullptr; }
  const std::vector<Total>& totals() const { return totals_; }

 private:
  void record(const char* name, DAT_RETURN status, Seconds time);

  const char* speaker_;
  std::mutex mutex_;
  std::vector<Total> totals_;
  const char* release_name_ = "";
  DAT_RETURN release_status_ = DAT_SUCCESS;
};

class Handle {
 public:
  using Free = DAT_RETURN (*)(DAT_HANDLE);

  Handle(CallLog& log, const char* free_name, Free free) : log_(log), free_name_(free_name), free_(free) {}
  Handle(Handle&& other) noexcept
      : log_(other.log_), free_name_(other.free_name_), free_(other.free_), handle_(other.abandon()) {}
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (handle_ != DAT_HANDLE_NULL) log_.release(free_name_, [this] { return free_(handle_); });
  }

  // `call` takes the place for the new handle.
  template <class Call>
  void create(const char* name, Call call) {
    DAT_HANDLE created = DAT_HANDLE_NULL;
    log_.run(name, [&] { return call(&created); });
    handle_ = created;
  }

  DAT_HANDLE get() const { return handle_; }
  // Leaves the object to its adapter's closing.
  DAT_HANDLE abandon() { return std::exchange(handle_, DAT_HANDLE_NULL); }

 private:
  CallLog& log_;
  const char* free_name_;
  Free free_;
  DAT_HANDLE handle_ = DAT_HANDLE_NULL;
};

}  // namespace dapple::tools
