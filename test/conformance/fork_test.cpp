// Registered memory across a fork, in a program that has asked libibverbs for fork protection.
#include "test/conformance/forks.hpp"
#include "test/support/buffer.hpp"
#include "test/support/pair.hpp"

namespace dapple::test {
namespace {

TEST(ForkProtection, AChildHasMemoryAsSoonAsItsRegionIsFreed) {
  with_fork_protection([] {
    const Adapter ia;
    const Pages pages(3);
    REQUIRE_OK(Registration(ia, pages.at(0, 100), pages.bytes(2)).lmr.free());
    pages.require_inherited("yyy");
    const Buffer later(ia, 1);
    pages.require_inherited("yyy");
  });
}

TEST(ForkProtection, ARegionThatSharedAPageWithAFreedOneStillReceives) {
  with_fork_protection([] {
    constexpr size_t kSize = 256;
    const Pair pair;
    const Pages pages(2);
    const Registration kept(pair.server_ia, pages.at(1, kSize), kSize);
    REQUIRE_OK(Registration(pair.server_ia, pages.at(0), pages.bytes(1) + kSize).lmr.free());
    *pages.at(0) = 5;
    Child child([&](const Channel& parent) {
      parent.await();
      if (*pages.at(0) != 5) fail("the freed memory has changed");
    });
    // If the child shared this page, the store would move the parent to a copy that the device does not know.
    *pages.at(1) = 1;
    const Buffer source(pair.client_ia, kSize);
    source.fill(1);
    REQUIRE_OK(pair.client.write(source.local(), kept.remote));
    require_completion(pair.client.requests);
    if (!eventually([&] { return holds_pattern({pages.at(1, kSize), kSize}, 1); })) fail("the write went astray");
    child.channel().notify();
    if (child.wait() != 0) fail("the child lacks the freed memory");
  });
}

TEST(ForkProtection, MemoryThatTakesAFreedRegionsPlaceIsLeftAlone) {
  with_fork_protection([] {
    const Adapter ia;
    const Pages pages(2);
    REQUIRE_OK(Registration(ia, pages.at(0), pages.bytes(2)).lmr.free());
    pages.map_anew();
    if (madvise(pages.at(0), pages.bytes(1), MADV_DONTFORK) != 0) fail_system("madvise");
    REQUIRE_OK(Registration(ia, pages.at(1), pages.bytes(1)).lmr.free());
    pages.require_inherited("-y");
  });
}

}  // namespace
}  // namespace dapple::test
