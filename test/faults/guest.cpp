#include "test/faults/guest.hpp"

#include <cstdlib>

#include "test/support/child.hpp"
#include "test/support/result.hpp"
#include "test/support/settings.hpp"

namespace dapple::test {

void require_guest() {
  if (std::getenv("DAPPLE_GUEST") == nullptr) fail("this test runs only inside test/guest/run");
}

bool is_iwarp_guest() {
  const char* driver = std::getenv("DAPPLE_DRIVER");
  return driver != nullptr && std::string_view(driver) == "siw";
}

std::string shell(const std::string& command) {
  require_guest();
  return run_shell(command, kShellPatience);
}

std::string guest_tool(const std::string& name) {
  return "'" + required_variable("DAPPLE_SOURCE") + "/test/guest/" + name + "'";
}

void reset_fabric() {
  shell(guest_tool("reset-fabric") +
        " && until grep -q ACTIVE /sys/class/infiniband/${DAPPLE_DRIVER}0/ports/1/state; do sleep 0.1; done");
}

}  // namespace dapple::test
