// The LMRs that were made through this library. A bind of DAT 1.2 names one by its key, and DAT 2.0 wants its handle.
//
// A memory hook may come here: the one lock is a leaf, and the records are on the private heap.
#pragma once

#include <dat2/udat.h>

#include "dat/os/base/list.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/heap/key_index.hpp"

namespace dapple::v1 {

struct Region : os::ListNode<> {
  DAT_IA_HANDLE ia = nullptr;  // Its number.
  DAT_LMR_HANDLE lmr = nullptr;
  DAT_LMR_CONTEXT key = 0;
  os::KeyIndex::Entry by_handle;
  os::KeyIndex::Entry by_key;
};

void keep_region(os::Owned<Region> region);
// Null if there is no such record.
os::Owned<Region> take_region(DAT_LMR_HANDLE lmr);
DAT_LMR_HANDLE find_lmr(DAT_IA_HANDLE ia, DAT_LMR_CONTEXT key);
// An abrupt close has freed them.
void drop_regions_of(DAT_IA_HANDLE ia);

}  // namespace dapple::v1
