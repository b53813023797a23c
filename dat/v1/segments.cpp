#include "dat/v1/segments.hpp"

#include "dat/providers/status.hpp"
#include "dat/v1/status.hpp"

namespace dapple::v1 {

DAT_RETURN refuse_segment(DAT_VLEN length) {
  return too_long("a segment's length", length, registry::failure(DAT_LENGTH_ERROR));
}

DAT_RETURN Segments::translate(DAT_COUNT count, const DAT_LMR_TRIPLET* segments) {
  is_null_ = segments == nullptr || count < 0 || count > kMost;
  for (DAT_COUNT i = 0; !is_null_ && i < count; ++i) {
    if (!fits(segments[i].segment_length)) return refuse_segment(segments[i].segment_length);
    to_v2(segments[i], items_[i]);
  }
  return DAT_SUCCESS;
}

}  // namespace dapple::v1
