// Changing the fabric of the test guest. Anywhere else these fail: they would change a real machine's.
#pragma once

#include <string>

#include "test/support/patience.hpp"

namespace dapple::test {

// Starting programs is what an emulated guest on a busy host is slowest at.
inline constexpr Duration kShellPatience = 4 * kPatience;

void require_guest();

// Whether this is a guest whose device is software iWARP.
bool is_iwarp_guest();

// Runs a shell command, which must succeed, and returns its output.
std::string shell(const std::string& command);

// The path of a script in test/guest.
std::string guest_tool(const std::string& name);

// Gives back rd0 and its RDMA device as they were at boot, and waits until the port is active.
void reset_fabric();

}  // namespace dapple::test
