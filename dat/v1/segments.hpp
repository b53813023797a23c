// Triplets, which DAT 2.0 reordered and gave a length of 32 bits.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>

#include "dat/v1/exported.hpp"

namespace dapple::v1 {

inline constexpr bool kLittleEndian = std::endian::native == std::endian::little;

// It looks at the upper half where it lies, which takes two instructions fewer than a shift.
inline bool fits(const DAT_VLEN& length) {
  std::uint32_t upper = 0;
  std::memcpy(&upper, reinterpret_cast<const char*>(&length) + (kLittleEndian ? sizeof upper : 0), sizeof upper);
  return upper == 0;
}

// These two need a length that fits.
inline void to_v2(const DAT_LMR_TRIPLET& segment, ::DAT_LMR_TRIPLET& result) {
  // The address and the length move as one, and the key then takes the place of the length's upper half. The store
  // is volatile, or the compiler would split it.
  using Block [[gnu::vector_size(16), gnu::may_alias, gnu::aligned(1)]] = char;
  *reinterpret_cast<volatile Block*>(&result) = *reinterpret_cast<const Block*>(
      reinterpret_cast<const char*>(&segment) + offsetof(DAT_LMR_TRIPLET, virtual_address));
  if constexpr (!kLittleEndian) result.segment_length = result.lmr_context;
  result.lmr_context = segment.lmr_context;
}
inline ::DAT_RMR_TRIPLET to_v2(const DAT_RMR_TRIPLET& segment) {
  return {segment.target_address, static_cast<DAT_SEG_LENGTH>(segment.segment_length), segment.rmr_context};
}

// The result of a call that was given a segment of this length, which does not fit.
[[gnu::cold]] DAT_RETURN refuse_segment(DAT_VLEN length);

// A list of segments for DAT 2.0.
class Segments {
 public:
  // No device takes more in one operation.
  static constexpr DAT_COUNT kMost = 128;

  // A list that is null, or whose count is out of range, becomes null, which the provider then refuses.
  [[nodiscard]] DAT_RETURN translate(DAT_COUNT count, const DAT_LMR_TRIPLET* segments);
  ::DAT_LMR_TRIPLET* data() { return is_null_ ? nullptr : items_; }

 private:
  bool is_null_ = true;
  ::DAT_LMR_TRIPLET items_[kMost];
};

}  // namespace dapple::v1
