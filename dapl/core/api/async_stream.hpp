#pragma once

#include <dat2/udat.h>

#include "dapl/transport/status.hpp"
#include "dat/os/base/list.hpp"

namespace dapple {

class Evd;

// The way from an open adapter to its async EVD. That EVD may be another adapter's, and go when that one closes, so
// one lock guards the streams of all adapters. It is taken before an EVD's lock, never under one.
class AsyncStream : public os::ListNode<> {
 public:
  // `own` is an EVD that the adapter made for the purpose.
  void open(const char* adapter, Evd& own);
  // `supplied` is a handle from the consumer, or DAT_EVD_ASYNC_EXISTS.
  Status borrow(const char* adapter, DAT_EVD_HANDLE supplied);
  void close();

  DAT_EVD_HANDLE handle() const;
  void post(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason) const;

  static bool any_feeds(const Evd& evd);
  static void stop_feeding(const Evd& evd);
  // For a forked child.
  static void forget_all();

 private:
  const char* adapter_ = nullptr;
  Evd* evd_ = nullptr;
};

}  // namespace dapple
