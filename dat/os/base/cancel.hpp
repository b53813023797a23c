#pragma once

#include <pthread.h>

namespace dapple::os {

// Holds off asynchronous cancellation at half the cost of NoCancel, for code that reaches no cancellation point.
class [[nodiscard]] DeferredCancel {
 public:
  DeferredCancel() { pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &previous_type_); }
  DeferredCancel(const DeferredCancel&) = delete;
  DeferredCancel& operator=(const DeferredCancel&) = delete;
  ~DeferredCancel() {
    if (previous_type_ != PTHREAD_CANCEL_DEFERRED) [[unlikely]] {
      pthread_setcanceltype(previous_type_, nullptr);
    }
  }

 private:
  int previous_type_;
};

}  // namespace dapple::os
