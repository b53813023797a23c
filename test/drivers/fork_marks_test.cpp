// Fork protection where libibverbs must take the kernel for one that does not copy pinned pages at a fork.
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstddef>
#include <fstream>

#include "test/conformance/forks.hpp"
#include "test/memory/locked_allocator.hpp"
#include "test/memory/scene.hpp"
#include "test/support/buffer.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {
namespace {

// libibverbs asks the kernel over RDMA netlink, and assumes the worst if it cannot.
void deny_rdma_netlink() {
  sock_filter program[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NETLINK_RDMA, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPROTONOSUPPORT),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{std::size(program), program};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    fail_system("installing a seccomp filter");
  }
}

// Frees `region` from the hook of a munmap of `memory`, which is a page.
void free_in_a_hook(Registration& region, void* memory) {
  static Lmr* lmr;
  static void* going;
  static DAT_RETURN result;
  lmr = &region.lmr;
  going = memory;
  result = DAT_INTERNAL_ERROR;
  const long reentries = count_reentries();
  set_memory_hook([](void* address, size_t) {
    if (address == going) result = lmr->free();
  });
  munmap(memory, 1);
  set_memory_hook(nullptr);
  REQUIRE_OK(result);
  if (count_reentries() != reentries) fail("dat_lmr_free used the process heap");
}

void kills_the_key_in_a_hook() {
  const Pair pair;
  const Pages pages(2);
  const Buffer source(pair.client_ia, 8);
  Registration region(pair.server_ia, pages.at(0), pages.bytes(2));
  free_in_a_hook(region, pages.at(0));
  pages.require_inherited("-y");
  region.remote.virtual_address += pages.bytes(1);
  REQUIRE_OK(pair.client.write(source.local(), region.remote));
  if (next_completion(pair.client.requests).status == DAT_DTO_SUCCESS) fail("the key still works");
}

TEST(ForkProtection, LeavesFreeingSafeInAHook) { with_fork_protection(kills_the_key_in_a_hook); }

TEST(ForkMarks, LeaveFreeingSafeInAHook) {
  with_fork_protection([] {
    deny_rdma_netlink();
    kills_the_key_in_a_hook();
  });
}

TEST(ForkMarks, CoverExactlyThePagesOfLiveRegionsInEveryMode) {
  with_fork_protection([] {
    deny_rdma_netlink();
    for (const char* mode : {"direct", "deferred", "verbs"}) {
      const Setting setting("DAPL_LMR_FREE", mode);
      const Adapter ia;
      const Adapter other;
      const Pages pages(6);
      Registration wide(ia, pages.at(0, 8), pages.bytes(4));
      Registration inner(other, pages.at(2, 8), 8);
      Registration twin(ia, pages.at(2, 8), 8);
      Registration last(ia, pages.at(4, 16), pages.bytes(1));
      pages.require_inherited("------");
      REQUIRE_OK(wide.lmr.free());
      pages.require_inherited("yy-y--");
      REQUIRE_OK(twin.lmr.free());
      REQUIRE_OK(last.lmr.free());
      const Buffer reaps_the_freed(ia, 1);
      pages.require_inherited("yy-yyy");
      REQUIRE_OK(inner.lmr.free());
      pages.require_inherited("yyyyyy");
    }
  });
}

TEST(ForkMarks, FollowMemoryThatIsMappedAnew) {
  with_fork_protection([] {
    deny_rdma_netlink();
    const Adapter ia;
    const Adapter other;
    const Pages pages(2);
    REQUIRE_OK(Registration(ia, pages.at(0), pages.bytes(2)).lmr.free());
    pages.map_anew();
    Registration successor(other, pages.at(0), pages.bytes(1));
    const Buffer reaps_the_freed(ia, 1);
    pages.require_inherited("-y");
    REQUIRE_OK(successor.lmr.free());
    pages.require_inherited("yy");
  });
}

TEST(ForkMarks, SurviveARegistrationThatFails) {
  with_fork_protection([] {
    deny_rdma_netlink();
    const Adapter ia;
    const Pages pages(2);
    const Registration kept(ia, pages.at(0), 8);
    mprotect(pages.at(1), pages.bytes(1), PROT_NONE);
    Lmr lmr;
    if (dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = pages.at(0)}, pages.bytes(2), ia.pz, DAT_MEM_PRIV_ALL_FLAG,
                       DAT_VA_TYPE_VA, lmr.out(), nullptr, nullptr, nullptr, nullptr) == DAT_SUCCESS) {
      fail("a page with no rights was registered");
    }
    pages.require_inherited("-y");
  });
}

TEST(ForkMarks, CoverWholeHugePages) {
  if (std::getenv("DAPPLE_GUEST") == nullptr) GTEST_SKIP() << "it reserves huge pages, which only a guest may do";
  std::ofstream("/proc/sys/vm/nr_hugepages") << 4;
  with_fork_protection([] {
    setenv("RDMAV_HUGEPAGES_SAFE", "1", 1);
    deny_rdma_netlink();
    const Adapter ia;
    const Pages pages(2, size_t{2} << 20, MAP_HUGETLB);
    Registration one(ia, pages.at(0, 8192), 8);
    Registration another(ia, pages.at(0, 65536), 8);
    REQUIRE_OK(one.lmr.free());
    pages.require_inherited("-y");
    REQUIRE_OK(another.lmr.free());
    pages.require_inherited("yy");
  });
  std::ofstream("/proc/sys/vm/nr_hugepages") << 0;
}

}  // namespace
}  // namespace dapple::test
