#pragma once

#include <dat2/udat.h>

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "dapl/transport/connector.hpp"
#include "dapl/transport/status.hpp"

namespace dapple {

// Checks a consumer's size and pointer, which are its arguments `position` and `position` + 1.
inline Status view_private_data(DAT_COUNT size, const void* bytes, std::size_t limit, int position,
                                transport::PrivateData& view) {
  if (size < 0 || static_cast<std::size_t>(size) > limit) return bad_argument(position);
  if (size > 0 && bytes == nullptr) return bad_argument(position + 1);
  view = {static_cast<const std::byte*>(bytes), static_cast<std::size_t>(size)};
  return kOk;
}

// A copy, padded with zeros: programs read past the size, because rdma_cm pads too.
class StoredPrivateData {
 public:
  void assign(transport::PrivateData data) {
    size_ = std::min(data.size(), std::size(bytes_));
    std::fill(std::copy_n(data.begin(), size_, bytes_), std::end(bytes_), std::byte{0});
  }

  transport::PrivateData view() const { return {bytes_, size_}; }
  DAT_COUNT size() const { return static_cast<DAT_COUNT>(size_); }
  void* bytes() { return bytes_; }

 private:
  alignas(std::max_align_t) std::byte bytes_[transport::kMostPrivateData] = {};
  std::size_t size_ = 0;
};

}  // namespace dapple
