// The server, the client, and the two together: each opens an adapter, finds the other end and runs the plan.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "dtest/transfer/options.hpp"
#include "dtest/transfer/report.hpp"

namespace dapple::tools {

// Returns the cause if the test failed.
std::optional<std::string> run_role(const Options& options, Report& report);

// The body of a program: runs the role, lets `closing` add the last lines, and throws a Failure if the test failed.
void run_and_report(const Options& options, const std::function<void(Report&, bool passed)>& closing);

}  // namespace dapple::tools
