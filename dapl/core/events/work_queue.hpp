#pragma once

#include <dat2/udat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "dapl/core/events/event_queue.hpp"
#include "dapl/core/events/operation.hpp"
#include "dapl/core/events/queue_owner.hpp"
#include "dapl/transport/data_path.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple {

class Evd;

// One direction of an endpoint: a ring of its outstanding operations. Posters move the tail under this queue's lock,
// and completions move the head under the EVD's. Completions come in order, so one also finishes the suppressed
// requests before it. After a failure the transport's flushes are ignored: flush() completes the rest, so that each
// operation completes exactly once, in order, and after the connection event.
//
// A suppressed request may be posted without asking the device for a completion: it is then "unreported". If the last
// request is one of those, only a "probe" behind it can tell when it has finished. That is an RDMA write of no bytes.
class WorkQueue {
 public:
  // What becomes of a post.
  enum class Gate : std::uint8_t {
    closed,    // It is refused.
    backlog,   // The endpoint keeps it until a connection is begun.
    open,      // It goes to the device.
    ending,    // It waits in the ring, to be flushed in its turn.
    flushing,  // It is flushed at once.
  };

  struct Fault {
    std::uint16_t kind = 0;
    const char* cause = nullptr;  // Null if the consumer's operations were only flushed.
  };

  struct Ring {
    // False when memory runs out.
    [[nodiscard]] bool allocate(int depth);

    os::Owned<Operation> first;
    std::size_t size = 0;
  };

  WorkQueue(QueueOwner& owner, bool receives) : receives_(receives), owner_(owner) {}

  // The short path of a dequeue. Returns false, having done nothing, if the completion needs complete().
  static bool complete_plainly(const transport::Completion& completion, DAT_EVD_HANDLE evd, DAT_EVENT& event) {
    constexpr std::uint32_t kExtras = transport::Completion::kWithImmediate | transport::Completion::kWithInvalidate;
    static_assert(DAT_DTO_SEND < DAT_DTO_RECEIVE && DAT_DTO_RDMA_WRITE < DAT_DTO_RECEIVE &&
                  DAT_DTO_RDMA_READ < DAT_DTO_RECEIVE);
    Operation& operation = Operation::of(completion);
    WorkQueue* queue = operation.queue;
    // Any treatment puts this beyond every kind.
    const std::uint32_t kind = operation.kind | std::uint32_t{operation.treatment} << 16;
    if (completion.status != 0) return false;
    if (kind < DAT_DTO_RECEIVE) {
      if (queue->diversions_ != 0) return false;
      queue->finish(operation, kind, operation.length, evd, event);
      return true;
    }
    if (kind != DAT_DTO_RECEIVE || (completion.flags & kExtras) != 0 || queue->diversions_ != 0) return false;
    ++queue->plain_count;
    queue->plain_bytes += completion.length;
    queue->finish(operation, DAT_DTO_RECEIVE, completion.length, evd, event);
    return true;
  }

  os::SpinLock& lock() { return lock_; }

  // Under this queue's lock.

  // Starts afresh. Nothing is outstanding, and the transport holds no completion for this queue.
  void install(Ring ring, Evd* evd, bool datagram);
  // For a device on which requests overtake reads. Every read must then ask for a completion.
  void sort_completions() { diversions_ |= kSorting; }
  Gate gate() const { return gate_; }
  // Plain posts of up to `longest_plain` bytes may take their short path.
  void set_gate(Gate gate, std::uint32_t longest_plain = 0) {
    gate_ = gate;
    longest_plain_ = longest_plain;
  }
  bool takes_plainly(std::uint32_t length) const { return length - 1 < longest_plain_; }
  bool full() const {
    const Operation* head = head_.load(std::memory_order_acquire);
    return head == tail_;
  }
  // As full(), after a look for completions.
  bool still_full();
  // The place for a new operation, which counts as outstanding from here on.
  Operation& push() {
    limit_ = after(tail_);
    return *std::exchange(tail_, limit_);
  }
  // The same, or null if the ring is full. Up to the limit that it remembers, it need not look at the head or the end.
  Operation* try_push() {
    Operation* place = tail_;
    if (place == nullptr) __builtin_unreachable();
    if (place != limit_) [[likely]] {
      tail_ = place + 1;
      return place;
    }
    Operation* head = head_.load(std::memory_order_acquire);
    if (head == place) return nullptr;
    tail_ = after(place);
    limit_ = head >= tail_ ? head : end_ - 1;
    return place;
  }
  // Takes that back, if the transport refused it.
  Operation& pop();
  // For the last operation, if the transport refused it because the pair had stopped. It is flushed in its turn.
  void keep_refused();
  // Whether a suppressed request must ask for a completion all the same, so that the ring keeps being emptied.
  bool due_for_report();
  // Posts a probe if that is the only way to learn when the last request has finished.
  void probe_last_request(transport::QueuePair& pair);
  // Counts the unreported requests at the head as finished.
  void forget_unreported();
  // Ends posting to the device, whatever the gate was.
  void stop_posting();
  // Whether a post bypasses the device, and is given to flush_in_turn().
  bool is_over() const { return gate_ == Gate::ending || gate_ == Gate::flushing; }
  // False if the ring is full.
  [[nodiscard]] bool flush_in_turn(const Operation& operation);
  void flush();
  // For a receive, as a post with these flags makes it.
  Operation receive_operation(DAT_DTO_COOKIE cookie, unsigned flags);
  int outstanding() const;
  // Under the control lock. Between these, completions are taken as they come, and each asks the owner for a review.
  void follow();
  void unfollow();
  bool followed() const { return followed_; }

  // Under the EVD's lock.
  void complete(Operation& operation, const transport::Completion& completion);
  void complete_shared(DAT_DTO_COOKIE cookie, const transport::Completion& completion);

  // These take the EVD's lock.
  void drain();
  void release_held();
  // Whether it has failed, and how.
  bool failed(Fault& fault);
  // After stop_posting(): whether the device has yet to complete something.
  bool device_holds_work();

  Evd* evd() const { return evd_; }
  DAT_EP_HANDLE endpoint() const { return &owner_; }

  // The EVD's lock guards these.
  std::uint64_t plain_count = 0;
  std::uint64_t plain_bytes = 0;

 private:
  // Any of these keeps completions off the short path.
  enum Diversion : std::uint8_t { kHolding = 1, kFailed = 2, kFollowed = 4, kEnding = 8, kRefused = 16, kSorting = 32 };

  void finish(Operation& operation, std::uint32_t kind, std::uint32_t length, DAT_EVD_HANDLE evd, DAT_EVENT& event) {
    event.event_number = DAT_DTO_COMPLETION_EVENT;
    event.evd_handle = evd;
    DAT_DTO_COMPLETION_EVENT_DATA& data = event.event_data.dto_completion_event_data;
    static_assert(offsetof(Operation, cookie) == offsetof(DAT_DTO_COMPLETION_EVENT_DATA, user_cookie));
    data.operation = static_cast<DAT_DTOS>(kind);
    std::memcpy(&data, &operation, sizeof operation.subject + sizeof operation.cookie);
    data.status = DAT_DTO_SUCCESS;
    data.transfered_length = length;
    data.rmr_context = 0;
    head_.store(&operation, std::memory_order_release);
  }
  Operation* after(Operation* operation) const { return operation + 1 == end_ ? begin_.get() : operation + 1; }
  Operation* before(Operation* operation) const { return (operation == begin_.get() ? end_ : operation) - 1; }
  void await_completion_of(const Operation* last);
  bool holds_back(Operation& operation, const transport::Completion& completion);
  void release_early();
  void succeed(const Operation& operation, const transport::Completion& completion);
  void fail(const Operation& operation, const transport::Failure& failure);
  void deliver(const DAT_EVENT& event, bool waking);
  void vacate(Operation& operation, bool succeeded);

  os::SpinLock lock_;
  Gate gate_ = Gate::closed;
  std::uint8_t diversions_ = 0;  // The EVD's lock guards it, and all from last_posted_ on.
  bool followed_ = false;
  const bool receives_;
  int suppressed_run_ = 0;
  std::uint32_t longest_plain_ = 0;
  Operation* tail_ = nullptr;  // The next to be posted.
  Operation* limit_ = nullptr;
  std::atomic<Operation*> head_{nullptr};  // The last that has finished.
  os::Owned<Operation> begin_;
  Operation* end_ = nullptr;
  QueueOwner& owner_;
  Evd* evd_ = nullptr;
  Operation probe_{};                       // Its subject, once it is posted, is the last operation before it.
  const Operation* last_posted_ = nullptr;  // To the device, once posting has stopped.
  const Operation* last_completed_ = nullptr;
  EventQueue held_;  // What has completed before ESTABLISHED was queued.
  const char* fault_cause_ = nullptr;
  int early_count_ = 0;
  std::uint16_t fault_kind_ = 0;
  std::uint16_t receive_kind_ = DAT_DTO_RECEIVE;
};

}  // namespace dapple
