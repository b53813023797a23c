// The limit and functional tests are lists of cases that need no server.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "dtest/acceptance/results.hpp"

namespace dapple::tools::acceptance {

// Runs the `chosen` ones of the `known` cases, or all if none is chosen, and reports each. A case fails by throwing, or
// by leaving an object that cannot be freed. The others still run, and then the first failure is thrown.
void run_cases(const std::vector<std::string>& known, const std::vector<std::string>& chosen, CallLog& log,
               Output& output, const std::function<void(std::size_t index, CaseResult&)>& run);

}  // namespace dapple::tools::acceptance
