#pragma once

#include <dat2/udat.h>

#include <algorithm>
#include <cstddef>

#include "dapl/transport/data_path.hpp"
#include "dat/os/heap/array.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple {

// The receives posted before a connection is begun. They wait here, not in the queue pair, so that dat_ep_modify can
// replace the queue pair and keep them.
class ReceiveBacklog {
 public:
  [[nodiscard]] bool add(transport::Segments segments, DAT_DTO_COOKIE cookie, unsigned flags) {
    if (held_ == nullptr && (held_ = os::Make<Held>{}()) == nullptr) return false;
    const std::size_t first = held_->segments.size();
    if (!held_->segments.resize(first + segments.size())) return false;
    std::copy(segments.begin(), segments.end(), held_->segments.begin() + first);
    if (!held_->receives.push_back({cookie, flags, first, segments.size()})) return false;
    held_->widest = std::max(held_->widest, static_cast<int>(segments.size()));
    return true;
  }

  // Calls `post(segments, cookie, flags)` for each, in order, and forgets them.
  template <typename Post>
  void replay(Post post) {
    if (held_ == nullptr) return;
    for (const Receive& receive : held_->receives) {
      post(transport::Segments(held_->segments.data() + receive.first, receive.count), receive.cookie, receive.flags);
    }
    held_.reset();
  }

  int size() const { return held_ != nullptr ? static_cast<int>(held_->receives.size()) : 0; }
  int widest() const { return held_ != nullptr ? held_->widest : 0; }

 private:
  struct Receive {
    DAT_DTO_COOKIE cookie;
    unsigned flags;
    std::size_t first;
    std::size_t count;
  };

  struct Held {
    os::Array<Receive> receives;
    os::Array<DAT_LMR_TRIPLET> segments;
    int widest = 0;
  };

  os::Owned<Held> held_;  // Null while there are none, which is for most of an endpoint's life.
};

}  // namespace dapple
