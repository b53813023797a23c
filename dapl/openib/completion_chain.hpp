// A completion queue on a device that cannot resize one, and so a chain of them on one channel.
//
// A queue pair cannot move to another queue either. So each is given one with room for all that it can have
// outstanding, and then the length of its EVD is nothing to the device.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <cstdint>

#include "dapl/transport/data_path.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple::transport {

// Links are added under the control lock while other threads poll, and stay until the end.
class CompletionChain {
  struct Link;

 public:
  // What one queue pair has of a link. Both ends of its life need the control lock.
  class Claim {
   public:
    Claim() = default;
    Claim(const Claim&) = delete;
    ~Claim() { release(); }

    ibv_cq* verbs() const { return link_->verbs; }
    void release();

   private:
    friend class CompletionChain;

    Link* link_ = nullptr;
    int entries_ = 0;
    const SharedQueue* shared_ = nullptr;
  };

  // The owner destroys its own verbs queue, which is the first link.
  explicit CompletionChain(CompletionQueue& owner);
  ~CompletionChain();

  // Finds room for `entries` completions, and for those of `shared` if that is not null.
  Status claim(int entries, const SharedQueue* shared, Claim& claim);
  // In the form of a driver's poll_cq, for the first link.
  static int poll(ibv_cq* first, int room, ibv_wc* completions);
  void arm(bool solicited_only);

 private:
  struct Sharing {
    const SharedQueue* queue;
    int depth;
    int claims;
  };

  struct Link {
    Sharing* find(const SharedQueue* shared);
    int needed_for(int entries, const SharedQueue* shared);

    ibv_cq* verbs = nullptr;
    std::atomic<Link*> next{nullptr};
    int claimed = 0;
    os::Array<Sharing> sharings;
  };

  enum class Arming : std::uint8_t { never, any, solicited };

  Status append(Link& last, int entries);

  CompletionQueue& owner_;
  Link first_;
  Link* next_to_poll_ = &first_;
  std::atomic<Arming> arming_{Arming::never};
};

}  // namespace dapple::transport
