// Fork protection (RDMAV_FORK_SAFE, ibv_fork_init) keeps registered pages out of a forked child, by marking them
// MADV_DONTFORK. libibverbs counts the marks on the process heap, so a memory hook cannot give one back through it.
// Nor can that wait: the program may fork, or map something else there, as soon as dat_lmr_free returns.
//
// So libibverbs' count is given back as a region is registered. A kernel that copies pinned pages at a fork needs no
// marks. On any other they are made and counted here.
#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>

namespace dapple::transport {

// The whole pages that are marked for one region. Empty if none are.
struct ForkMark {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  bool operator==(const ForkMark&) const = default;
};

// ibv_reg_mr. Null, with errno set, on failure.
ibv_mr* register_memory(ibv_pd& domain, void* address, std::size_t length, unsigned access);
// The same, for a region that ibv_dereg_mr may never see.
ibv_mr* register_with_own_mark(ibv_pd& domain, void* address, std::size_t length, unsigned access, ForkMark& mark);

// Lets a child have the pages that no other region covers. Safe in a memory hook.
void remove_mark(ForkMark mark);

// ibv_dereg_mr for such a region, which leaves libibverbs' counts alone.
int deregister_with_own_mark(ibv_mr& region);

}  // namespace dapple::transport
