#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include <atomic>
#include <cstdint>

#include "dapl/core/events/event_queue.hpp"
#include "dapl/core/object/object.hpp"
#include "dapl/transport/data_path.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple {

class Cno;

// An event dispatcher. Its events are, oldest first: those in `events_`, the rest of the last batch of completions, and
// whatever the completion queue holds. A plain completion goes straight from the batch to the consumer; anything else
// is first absorbed into `events_`.
//
// Its lock guards all that, and the completion side of each work queue that feeds it. It is taken after a work queue's
// lock, and before an SRQ's, a CNO's or the memory lock.
class Evd : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_EVD;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE};

  // Holds the lock, and on release wakes whoever the events pushed meanwhile should wake.
  class [[nodiscard]] Locked {
   public:
    explicit Locked(Evd& evd) : evd_(evd) { evd_.lock_.lock(); }
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;
    ~Locked() { evd_.announce_and_unlock(); }

   private:
    Evd& evd_;
  };

  // What a work queue that feeds the EVD is like.
  struct Stream {
    bool requests;
    unsigned flags;  // The endpoint's completion flags for that direction.
    int depth;       // The most completions that it can have with the device,
    bool shared;     // or that its SRQ can.
  };

  Evd(Adapter& adapter, DAT_COUNT length, DAT_EVD_FLAGS flags);

  static Status create(Adapter& adapter, DAT_COUNT length, DAT_CNO_HANDLE cno, DAT_EVD_FLAGS flags,
                       DAT_EVD_HANDLE* handle);
  Status query(DAT_EVD_PARAM_MASK mask, DAT_EVD_PARAM* result);
  Status resize(DAT_COUNT length);
  Status modify_cno(DAT_CNO_HANDLE handle);
  Status enable() { return set_enabled(true); }
  Status disable() { return set_enabled(false); }
  Status set_unwaitable() { return set_waitable(false); }
  Status clear_unwaitable() { return set_waitable(true); }
  // Freeing takes these three, in this order.
  void abort_waiter();
  [[nodiscard]] bool take_leftover(DAT_EVENT& event);
  void destroy();
  void on_device_lost();
  std::uint64_t read_counter(int counter, bool reset);

  // These need no control lock.
  DAT_RETURN dequeue(DAT_EVENT* event);
  DAT_RETURN wait(DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT* event, DAT_COUNT* left);
  Status post_software(const DAT_EVENT* event);

  // For event sources, under the control lock.
  bool takes(unsigned flags) const { return (flags_ & flags) != 0; }
  transport::CompletionQueue* completions() const { return completions_; }
  // A source of connection events may be of another adapter, and so outlive the EVD.
  void add_source();
  void remove_source();
  bool has_sources();
  void add_stream(Stream stream) { count_stream(stream, 1); }
  void remove_stream(Stream stream) { count_stream(stream, -1); }
  // Between these the adapter's thread absorbs completions as they come. They nest.
  Status watch();
  void unwatch();
  // Ends a pause in that, which it takes while its only watcher is a CNO that is ignored.
  void rouse();
  // Brackets the stopping of a queue pair. Returns false if that many flushed completions might overrun the queue,
  // which would break every connection that shares it.
  [[nodiscard]] bool begin_flush(int completions);
  void end_flush() { --flushes_; }
  // Under the control lock of `from`.
  void post(const DAT_EVENT& event, const Adapter& from);

  // For event sources, from any thread.
  void post_async(const DAT_EVENT& event);
  bool full();
  // Absorbs every completion so far.
  void drain();

  // Under the lock.
  void push(const DAT_EVENT& event, bool waking);
  void absorb();
  const EventQueue& events() const { return events_; }
  std::uint32_t length() const { return length_; }

 private:
  static constexpr int kBatch = 16;

  // Why a dequeue cannot take its short cut.
  enum Obstacle : std::uint32_t {
    kQueued = 1,
    kNoCompletions = 2,
    kWatched = 4,
    kWaitedOn = 8,
    kUnwaitable = 16,
    kDead = 32,
    kBatched = 64,
  };

  enum class Sleep : std::uint8_t { awake, on_descriptors, on_futex };

  Status open(DAT_CNO_HANDLE cno);
  Status set_enabled(bool enabled);
  Status set_waitable(bool waitable);
  void count_stream(Stream stream, int change);
  Status size_completions(std::int64_t entries);
  void make_room_for_streams();
  void release_resources();
  void on_readable(std::uint32_t events);
  void on_overrun();
  void report_overflow();
  void wake_late();
  void watch_for_waiter();
  void wake(Sleep sleeper);

  // Under the lock.
  bool has(Obstacle obstacle) const { return (obstacles_ & obstacle) != 0; }
  void set(Obstacle obstacle, bool present) { obstacles_ = present ? obstacles_ | obstacle : obstacles_ & ~obstacle; }
  bool solicited_only() const { return streams_ != 0 && solicited_streams_ == streams_; }
  int poll() {
    const int count = transport::poll(*completions_, batch_, kBatch);
    if (count < 0) transport::on_failed_poll(*completions_, count);
    return count;
  }
  void begin_batch(int count);
  void arm();
  void collect();
  void pop(DAT_EVENT& event);
  void note_overflow();
  std::int64_t most_completions() const { return stream_depths_ + deepest_shared_stream_; }
  Sleep take_sleeper();
  void nudge_waiter() { wake(take_sleeper()); }
  void announce_and_unlock();
  DAT_RETURN found_and_unlock();
  DAT_RETURN found_none_and_unlock();
  [[gnu::noinline]] DAT_RETURN dequeue_slowly(DAT_EVENT* event);

  // Entered with the lock, which they release.
  [[gnu::noinline]] DAT_RETURN dequeue_from_new_batch(int count);
  [[gnu::noinline]] DAT_RETURN dequeue_batched(DAT_EVENT& event);
  [[gnu::noinline]] Status dequeue_queued(DAT_EVENT& event);
  [[gnu::noinline]] Status wait_queued(DAT_TIMEOUT timeout, DAT_COUNT threshold, DAT_EVENT& event, DAT_COUNT& left);
  Status check_wait(DAT_COUNT threshold) const;
  Status block(os::Deadline deadline);
  bool wait_is_over() const;
  void linger(os::Deadline deadline);
  bool prepare_direct_sleep();
  os::Woken sleep(bool direct, os::Deadline deadline, const os::NoCancel& no_cancel);
  void end_wait();

  os::SpinLock lock_;
  std::uint32_t obstacles_ = kNoCompletions;
  transport::CompletionQueue* completions_ = nullptr;
  DAT_EVENT* taker_ = nullptr;  // Where the dequeue that is polling wants its event.
  const transport::Completion* next_ = batch_;
  const transport::Completion* end_ = batch_;
  std::uint64_t counters_[DCNT_EVD_ALL_COUNTERS] = {};
  transport::Completion batch_[kBatch];
  EventQueue events_;
  std::uint32_t length_;
  const DAT_EVD_FLAGS flags_;
  bool enabled_ = true;
  bool overflowed_ = false;
  bool device_lost_ = false;
  bool news_ = false;  // A waking event has come that nobody has been told of.
  bool destroyed_ = false;
  bool dormant_ = false;
  int sources_ = 0;
  int streams_ = 0;
  int solicited_streams_ = 0;
  int selective_streams_ = 0;  // Those of which some events wake nobody.
  Cno* cno_ = nullptr;

  // The one blocked waiter.
  std::uint32_t threshold_ = 0;
  Sleep asleep_ = Sleep::awake;
  bool needs_watch_ = false;  // It could not get a descriptor to sleep on.
  bool evicted_ = false;
  os::Signal wake_;
  std::atomic<std::uint32_t> wakes_{0};
  std::atomic<std::uint32_t> waits_ended_{0};

  // The control lock guards these.
  int watchers_ = 0;
  int flushes_ = 0;
  bool watching_for_waiter_ = false;
  int completion_entries_ = 0;
  std::int64_t stream_depths_ = 0;
  int deepest_shared_stream_ = 0;
  std::int64_t entries_tried_ = 0;  // For the streams' sake. A device that refused is not asked again at each endpoint.
  Watch watch_;
  Task overflow_;
  Task late_wake_;
  Task waiter_watch_;
};

}  // namespace dapple
