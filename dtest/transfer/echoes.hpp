#pragma once

#include <cstdint>

#include "dtest/transfer/session.hpp"

namespace dapple::tools {

struct EchoShape {
  std::uint32_t size;
  bool datagrams;
  bool shares_receives;
};

// A ping-pong on the plan's connections, all at once. Every echo is compared, and none may be lost.
void run_echoes(Session& session, const char* test, const EchoShape& shape);

}  // namespace dapple::tools
