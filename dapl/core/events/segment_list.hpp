#pragma once

#include <dat2/udat.h>

#include <algorithm>
#include <cstdint>

#include "dapl/transport/connector.hpp"
#include "dapl/transport/status.hpp"

namespace dapple {

// A consumer's segments without the empty ones, whose other fields may be junk and which some devices read as 2 GiB.
class SegmentList {
 public:
  // Keeps no more than `most_bytes`. The count and the list are arguments 2 and 3 of every post.
  Status gather(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, int most_segments,
                std::uint64_t most_bytes = UINT64_MAX) {
    if (count < 0 || count > most_segments) return bad_argument(2);
    if (count > 0 && segments == nullptr) return bad_argument(3);
    for (int i = 0; i < count; ++i) {
      const std::uint64_t bytes = std::min<std::uint64_t>(segments[i].segment_length, most_bytes - length_);
      if (bytes == 0) continue;
      items_[size_++] = {segments[i].virtual_address, static_cast<DAT_SEG_LENGTH>(bytes), segments[i].lmr_context};
      length_ += bytes;
    }
    return kOk;
  }

  transport::Segments view() const { return {items_, size_}; }
  std::uint64_t length() const { return length_; }

 private:
  DAT_LMR_TRIPLET items_[transport::kMostSegments];
  std::size_t size_ = 0;
  std::uint64_t length_ = 0;
};

}  // namespace dapple
