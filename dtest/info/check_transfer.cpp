// Runs a short `dtest --self` on each adapter, in a process of its own, since a provider may crash or hang.
#include <dat2/udat.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "dtest/common/child.hpp"
#include "dtest/common/text.hpp"
#include "dtest/info/checks.hpp"
#include "dtest/transfer/roles.hpp"

namespace dapple::tools {
namespace {

constexpr Seconds kTimeLimit = 30;
constexpr std::size_t kMostOutput = 64 << 10;

int transfer(const char* adapter, int output) {
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  Report silent(Report::Style::silent);
  const std::optional<std::string> failure = run_role(
      parse_options({"--self", "-P", adapter, "--mode", "sizes", "-b", "4096", "-B", "4", "--timeout", "20"}), silent);
  if (failure) std::fprintf(stderr, "%s\n", failure->c_str());
  return failure ? 1 : 0;
}

std::string read_output(const Child& child, Seconds deadline) {
  std::string output;
  for (pollfd entry{child.socket(), POLLIN, 0};
       now() < deadline && poll(&entry, 1, milliseconds(deadline - now())) > 0;) {
    char chunk[4096];
    const ssize_t size = read(child.socket(), chunk, sizeof chunk);
    if (size <= 0) break;
    output.append(chunk, static_cast<std::size_t>(size));
    if (output.size() > kMostOutput) output.erase(0, output.size() - kMostOutput);
  }
  return output;
}

// The libraries' messages often name the cause, but those about the file have been reported already.
std::string causes(const Inventory& inventory, const std::string& output, const Child::End& end) {
  std::vector<std::string> lines = split(output, '\n');
  if (!end.exited || lines.empty()) lines.push_back("the test " + end.text);
  std::set<std::string> seen;
  std::string text;
  for (std::string& line : lines) {
    constexpr std::string_view kLibraryPrefix = "dapple: ";
    if (line.starts_with(kLibraryPrefix)) line.erase(0, kLibraryPrefix.size());
    const auto is_about = [&](const registry::Config* file) {
      return line.starts_with(place(file->path.get(), 0) + ":");
    };
    if (std::ranges::any_of(inventory.files(), is_about) || !seen.insert(line).second) continue;
    text += (text.empty() ? "" : "; ") + line;
  }
  return text;
}

void check_transfer(Examination& examination, const registry::Entry& entry) {
  if (!serves_version(entry, DAT_VERSION_MAJOR)) {
    return examination.problem("transfer",
                               format("%s is for DAT %u.%u, not 1.2 or 2.0", entry.name, entry.major, entry.minor),
                               format("Delete %s, or write it for u2.0.", examination.inventory.source(entry).c_str()));
  }
  const Seconds deadline = now() + kTimeLimit;
  Child child([&](int socket) { return transfer(entry.name, socket); });
  const std::string output = read_output(child, deadline);
  const Child::End end = child.finish(deadline - now());
  if (end.exited && end.status == 0) {
    return examination.ok("transfer", format("%s sent, wrote and read checked data in loopback", entry.name));
  }
  examination.problem(
      "transfer", format("%s: %s", entry.name, causes(examination.inventory, output, end).c_str()),
      format("Mend any problem above first%s.\nFor each step: DAPL_DBG_TYPE=0x3f dtest --self -v -P %s",
             entry.port == nullptr ? "" : ", and see that the package ibverbs-providers is installed", entry.name));
}

}  // namespace

void check_transfers(Examination& examination) {
  std::set<std::string> tested;
  for (const registry::Entry* entry : examination.entries) {
    const std::string kind =
        format("%u %d %s\n%s", entry->major, int{entry->thread_safe}, entry->library, entry->parameters);
    if (looks_usable(*entry) && tested.insert(kind).second) check_transfer(examination, *entry);
  }
}

}  // namespace dapple::tools
