#pragma once

#include <dat2/udat.h>

#include <algorithm>
#include <cstddef>

#include "dapl/transport/data_path.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple {

// The receives posted before a connection is begun. They wait here, not in the queue pair, so that dat_ep_modify can
// replace the queue pair and keep them.
class ReceiveBacklog {
 public:
  [[nodiscard]] bool add(transport::Segments segments, DAT_DTO_COOKIE cookie, unsigned flags) {
    const std::size_t first = segments_.size();
    if (!segments_.resize(first + segments.size())) return false;
    std::copy(segments.begin(), segments.end(), segments_.begin() + first);
    if (!receives_.push_back({cookie, flags, first, segments.size()})) return false;
    widest_ = std::max(widest_, static_cast<int>(segments.size()));
    return true;
  }

  // Calls `post(segments, cookie, flags)` for each, in order, and forgets them.
  template <typename Post>
  void replay(Post post) {
    for (const Receive& receive : receives_) {
      post(transport::Segments(segments_.data() + receive.first, receive.count), receive.cookie, receive.flags);
    }
    *this = {};
  }

  int size() const { return static_cast<int>(receives_.size()); }
  int widest() const { return widest_; }

 private:
  struct Receive {
    DAT_DTO_COOKIE cookie;
    unsigned flags;
    std::size_t first;
    std::size_t count;
  };

  os::Array<Receive> receives_;
  os::Array<DAT_LMR_TRIPLET> segments_;
  int widest_ = 0;
};

}  // namespace dapple
