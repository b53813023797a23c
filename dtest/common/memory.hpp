// Registered memory, and the data that goes through it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "dtest/common/adapter.hpp"

namespace dapple::tools {

using Bytes = std::span<std::uint8_t>;

// Bytes that depend on their position and on the seed. None is 0 or 1, which are free to be markers.
void fill_pattern(Bytes bytes, std::uint64_t seed);

// Throws a Failure that names `what` and the first byte that differs. Bytes before `from` do not count.
void expect_same(Bytes got, Bytes wanted, const char* what, std::size_t from = 0);

inline constexpr std::uint32_t kMostPieces = 256;

struct Segment {
  Bytes bytes;
  DAT_LMR_CONTEXT context = 0;
  std::uint32_t pieces = 1;  // It is posted as so many triplets of equal length.

  Segment in_pieces(std::uint32_t count) const { return {bytes, context, count}; }
  DAT_LMR_TRIPLET triplet() const {
    return {reinterpret_cast<DAT_VADDR>(bytes.data()), static_cast<DAT_SEG_LENGTH>(bytes.size()), context};
  }
};

// A segment as a post takes it.
struct Triplets {
  explicit Triplets(const Segment& segment)
      : count(segment.bytes.empty() ? 0 : static_cast<DAT_COUNT>(segment.pieces)) {
    DAT_LMR_TRIPLET piece = segment.triplet();
    piece.segment_length /= segment.pieces;
    for (DAT_COUNT i = 0; i < count; ++i, piece.virtual_address += piece.segment_length) list[i] = piece;
  }

  DAT_COUNT count;
  DAT_LMR_TRIPLET list[kMostPieces];
};

struct Region {
  Handle handle;
  DAT_LMR_CONTEXT local_context = 0;
  DAT_RMR_CONTEXT remote_context = 0;
};

Region register_memory(const Adapter& adapter, DAT_PZ_HANDLE zone, Bytes bytes, DAT_MEM_PRIV_FLAGS rights);

// Zeroed, page-aligned, and open to the peer.
class Buffer {
 public:
  Buffer(const Adapter& adapter, std::size_t size, DAT_MEM_PRIV_FLAGS rights = DAT_MEM_PRIV_ALL_FLAG);

  Bytes bytes() const { return pages_.bytes; }
  Segment part(std::size_t offset, std::size_t size) const {
    return {bytes().subspan(offset, size), region_.local_context};
  }
  Segment first(std::size_t size) const { return part(0, size); }
  DAT_RMR_TRIPLET for_peer() const;

 private:
  struct Pages {
    explicit Pages(std::size_t size);
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;
    ~Pages();

    Bytes bytes;
  };

  Pages pages_;
  Region region_;
};

// Numbered messages that both ends can produce. Each is a different window on one pattern, so that stale data shows,
// and yet nothing is filled in while the clock runs.
class Messages {
 public:
  Messages(const Adapter& adapter, std::size_t largest);

  static std::size_t offset(std::uint64_t number) { return number % kWindows * kStride; }
  Segment get(std::uint64_t number, std::size_t size) const { return buffer_.part(offset(number), size); }
  const Buffer& buffer() const { return buffer_; }

 private:
  static constexpr std::size_t kWindows = 61;
  static constexpr std::size_t kStride = 64;

  Buffer buffer_;
};

}  // namespace dapple::tools
