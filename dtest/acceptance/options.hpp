// dapltest's command line.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dtest/acceptance/order.hpp"

namespace dapple::tools::acceptance {

struct Options {
  Order order;
  std::string adapter = "ofa-v2-ib0";
  std::string host;
  DAT_CONN_QUAL qualifier = 62000;
  DAT_QOS qos = DAT_QOS_BEST_EFFORT;
  Seconds timeout = 100;
  bool verbose = false;
  bool json = false;
  bool help = false;

  // For the limit and functional tests.
  std::uint32_t width = 1;
  std::uint32_t maximum = 1000;
  std::string feature;
  std::vector<std::string> cases;  // Empty for all.
};

// Reads the file that a first word -f names. Throws UsageError.
Options parse_options(const std::vector<std::string>& words);

extern const char* const kDapltestHelp;

}  // namespace dapple::tools::acceptance
