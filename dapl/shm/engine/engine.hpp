// Decides who moves an adapter's data, and when. Its lock guards the whole data path of the adapter. That lock is taken
// inside the core's locks and by memory hooks, and nothing but the private heap and Task::schedule is called under it.
//
// While the consumer is polling, the engine is "watchful": each poll looks at a few "watched" pairs, and at the inbox,
// where peers announce news for all the others. The adapter's thread takes a turn at every tick of a timer. When the
// polls have ceased it sleeps, and asks peers for a "doorbell" with their news: a byte on the connection's socket. A
// pair that feeds an armed completion queue is never watched, and peers ring for every pair that is not watched while
// any queue is armed.
#pragma once

#include <cstdint>

#include "dapl/shm/channel/keys.hpp"
#include "dapl/shm/channel/protocol.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/clock.hpp"
#include "dat/os/base/list.hpp"
#include "dat/os/base/lock.hpp"

namespace dapple::transport {

// Tags of the lists that a pair may be in.
struct Numbered;
struct Attached;
struct Unfinished;
struct Swollen;
struct Holding;

class Engine {
 public:
  Engine(const char* adapter, EventLoop& loop, bool copies_directly)
      : name(adapter), direct(copies_directly), loop_(loop) {}
  ~Engine() { errands_.cancel(); }

  Status start(Directory& directory, std::uint32_t key_slots);
  EventLoop& loop() const { return loop_; }

  void lock() { lock_.lock(); }
  void unlock() { lock_.unlock(); }

  // The rest needs the lock.

  // Returns the pair's number.
  std::uint32_t add(QueuePair& pair);
  void attach(QueuePair& pair);
  void detach(QueuePair& pair);

  // A consumer polls.
  void poll();
  bool in_poll() const { return in_poll_; }
  // Takes in whatever has arrived.
  [[gnu::noinline]] void catch_up();

  [[gnu::noinline]] void on_armed();
  void on_disarmed();
  // Watches the pair or stops, whichever its queues call for.
  [[gnu::noinline]] void reconsider(QueuePair& pair);

  // The pair has paused in work that no news from its peer would resume.
  [[gnu::noinline]] void continue_later(QueuePair& pair);
  [[gnu::noinline]] void trim_later(QueuePair& pair);
  void release_later(QueuePair& pair);

  // Kills a key, unless it is zero. On return no peer is copying with it.
  void retire_key(std::uint32_t key);

  KeyTable keys;
  const char* const name;  // The adapter's.
  const bool direct;       // Whether to try copying straight between processes.

 private:
  static constexpr std::uint32_t kMostWatched = 6;

  [[gnu::noinline]] void count_polls();
  [[gnu::noinline]] void read_news();
  template <typename Visit>
  void for_each_in(std::uint32_t word, std::uint64_t bits, Visit visit);
  [[gnu::noinline]] void continue_unfinished();
  void unwatch(QueuePair& pair);
  void forget_watched(QueuePair& pair);
  void publish_presence();
  void stand_in();
  [[gnu::noinline]] void release_holds_of_caller();
  void start_release_timer();

  // On the adapter's thread, which takes the lock.
  void run_errands();
  void tick();
  void trim();
  void release_old_holds();

  os::SpinLock lock_;
  bool watchful_ = false;
  bool in_poll_ = false;
  std::uint32_t polls_ = 0;  // Since the last tick, or since counting_since_.
  std::uint32_t watched_count_ = 0;
  QueuePair* watched_[kMostWatched] = {};
  Directory* directory_ = nullptr;
  os::List<QueuePair, Unfinished> unfinished_;
  os::List<QueuePair, Holding> holding_;  // Oldest first.

  int armed_queues_ = 0;
  std::uint32_t ticks_ = 0;
  std::uint32_t last_number_ = 0;
  os::Microseconds counting_since_ = 0;
  os::List<QueuePair, Attached> attached_;
  os::List<QueuePair, Swollen> swollen_;
  os::List<QueuePair, Numbered> by_bit_[kPairSetBits];

  EventLoop& loop_;
  Task errands_{loop_, Callback<>::to<&Engine::run_errands>(this)};
  Timer tick_{Callback<>::to<&Engine::tick>(this)};
  Timer trim_{Callback<>::to<&Engine::trim>(this)};
  Timer release_{Callback<>::to<&Engine::release_old_holds>(this)};
};

}  // namespace dapple::transport
