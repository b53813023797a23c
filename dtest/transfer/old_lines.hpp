// Lines in the form that DAPL's programs give them, for the scripts that cut figures from them.
#pragma once

#include <string>

#include "dtest/transfer/options.hpp"
#include "dtest/transfer/report.hpp"

namespace dapple::tools {

// Those of dtest: latency, bandwidth and, with -t, times.
void print_old_figures(Report& report, const Options& options);

// The mean times of the calls that make and free objects. Each line begins with `prefix`.
void print_old_call_times(Report& report, const std::string& prefix);

}  // namespace dapple::tools
