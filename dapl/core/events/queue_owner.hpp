#pragma once

#include <dat2/udat.h>

#include "dapl/core/object/object.hpp"
#include "dapl/transport/callback.hpp"
#include "dapl/transport/event_loop.hpp"

namespace dapple {

// An endpoint, as its work queues see it. They call it under an EVD's lock.
class QueueOwner : public Object {
 public:
  using Received = Callback<const DAT_DTO_COMPLETION_EVENT_DATA&>;
  using BindFinished = void (*)(DAT_RMR_HANDLE rmr, bool succeeded);

  // Has the adapter's thread look at the queues, under the control lock.
  void ask_for_review() { review_.schedule(); }

  // For a receive that has succeeded, unless it took the short path of a dequeue.
  const Received received;
  const BindFinished bind_finished;

 protected:
  QueueOwner(Adapter& adapter, EventLoop& loop, Callback<> review, Received on_received, BindFinished on_bind_finished)
      : Object(adapter, DAT_HANDLE_TYPE_EP),
        received(on_received),
        bind_finished(on_bind_finished),
        review_(loop, review) {}

  Task review_;
};

}  // namespace dapple
