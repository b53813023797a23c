#pragma once

#include <string>
#include <vector>

namespace dapple::tools::acceptance {

// If the words begin with "-f FILE" or "-fFILE", puts the file's words in their place. Throws UsageError.
std::vector<std::string> expand_argument_file(const std::vector<std::string>& words);

}  // namespace dapple::tools::acceptance
