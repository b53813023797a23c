// One side's view of a connection's shared memory, and its ways of reaching the other side. Needs the engine's lock.
//
// No news is missed: after changing anything that the peer may be waiting for, a side fences and then reads the peer's
// attention (tell). A side that stops watching does the same the other way round: it says so, fences, and looks again.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "dapl/shm/channel/copy.hpp"
#include "dapl/shm/channel/lane.hpp"
#include "dapl/shm/channel/peer.hpp"
#include "dapl/shm/channel/protocol.hpp"
#include "dapl/shm/channel/shared_memory.hpp"

namespace dapple::transport {

// What a link brings about. It is made and destroyed with the control lock, and without the engine's.
struct Attachment {
  Mapping memory;
  PeerDirectory::Reference directory;
  Role role = kActive;
  Identity peer{};
  pid_t pid = 0;  // Zero if the peer has no number in our namespace.
  bool observable = false;
  int socket = -1;
};

enum class Copied {
  done,
  denied,       // The system does not let us copy directly, or the peer is gone.
  bad_key,      // Or memory that is no longer mapped.
  peer_halted,  // Its verdict or its link will say more.
};

// A part of a transfer between local segments and a range at the peer.
struct DirectCopy {
  enum Direction { kFromPeer, kToPeer };

  Direction direction;
  Segments local;
  DAT_LMR_TRIPLET remote;  // All of it must be allowed, not only the part.
  std::uint32_t rights;
  std::uint32_t offset;
  std::uint32_t size;
};

class Channel {
 public:
  static constexpr std::uint32_t kAnyKey = 0;

  // Swaps, so that the caller is left with what was attached before.
  void exchange(Attachment& attachment);
  // Once both sides have attached.
  void allow_direct(bool allowed);

  Side& ours() const { return *ours_; }
  Side& theirs() const { return *theirs_; }

  bool is_watched() const { return theirs_->attention.watched.load(std::memory_order_relaxed) != 0; }
  Outcome peer_verdict() const { return theirs_->attention.verdict.load(); }

  Presence presence() const {
    return attached_.directory->published().engines[engine_of(attached_.peer.pair)].presence.load();
  }

  // The peer's thread is woken if its consumer is at least so far from polling.
  void tell(Presence wake_from = Presence::away) const {
    // An announcement is a fence itself.
    if (is_watched()) [[likely]] {
      full_fence();
      if (is_watched()) return;
    }
    announce(wake_from);
  }
  // News has been announced. The lines that taking it and answering it will need then cross over together.
  void prefetch() const {
    requests_in.prefetch();
    __builtin_prefetch(&theirs_->report);
    prefetch_for_writing(&ours_->report);
    requests_out.prefetch();
  }
  bool claim_delivery() const { return attached_.directory->delivery().claim(attached_.peer.pair); }
  void release_delivery() const { attached_.directory->delivery().release(attached_.peer.pair); }
  // Makes the peer's next poll look at this connection.
  void hint() const;
  // Wakes the peer's thread.
  void ring() const;

  // True until a direct copy has been denied.
  bool direct() const { return direct_; }
  bool peer_allows(const DAT_LMR_TRIPLET& range, std::uint32_t rights) const;
  // The last word of the whole range lands last, and whole.
  Copied copy(const DirectCopy& copy);
  // The key is dead, or our verdict is out. On return the peer is not copying with it, and will not begin to.
  void await_copy(std::uint32_t key) const;
  bool peer_is_copying() const { return theirs_->access.mark.load() != 0; }

  LaneReader requests_in;
  LaneReader replies_in;
  LaneWriter requests_out;
  LaneWriter replies_out;

 private:
  [[gnu::noinline]] void announce(Presence wake_from) const;
  Copied call_kernel(const DirectCopy& copy);

  Side* ours_ = nullptr;
  Side* theirs_ = nullptr;
  bool direct_ = false;
  Attachment attached_;
};

}  // namespace dapple::transport
