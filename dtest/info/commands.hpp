// What datinfo can be asked. Each prints its answer and returns the exit status, or throws a Failure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dtest/fabric/subnet.hpp"

namespace dapple::tools {

struct PathQuestion {
  FabricAddress to;
  std::string from;  // "DEVICE" or "DEVICE:PORT"; empty for the first active port.
  std::optional<std::uint16_t> pkey;
};

int list_adapters(bool all, bool json);
int show_adapter(const std::string& name, bool json);
int write_conf();
// With a name, only what that adapter needs.
int check_host(const std::string& name, bool json);
int check_conformance(const std::string& name, bool json);
int show_path(const PathQuestion& question, bool json);

}  // namespace dapple::tools
