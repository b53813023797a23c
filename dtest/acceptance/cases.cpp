#include "dtest/acceptance/cases.hpp"

#include <algorithm>

namespace dapple::tools::acceptance {

void run_cases(const std::vector<std::string>& known, const std::vector<std::string>& chosen, CallLog& log,
               Output& output, const std::function<void(std::size_t, CaseResult&)>& run) {
  for (const std::string& name : chosen) {
    if (std::ranges::count(known, name) != 0) continue;
    throw UsageError(format("'%s' is none of %s", printable(name).c_str(), join(known, ", ").c_str()));
  }
  std::vector<std::string> failures;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (!chosen.empty() && std::ranges::count(chosen, known[i]) == 0) continue;
    CaseResult result;
    result.name = known[i];
    try {
      run(i, result);
      log.check_releases();
    } catch (const Failure& failure) {
      result.verdict = CaseResult::Verdict::fail;
      result.cause = failure.what();
      failures.push_back(result.name + ": " + result.cause);
    }
    report_case(output, result);
  }
  if (failures.empty()) return;
  throw Failure(failures[0] + (failures.size() == 1 ? "" : format("; %zu more failed", failures.size() - 1)));
}

}  // namespace dapple::tools::acceptance
