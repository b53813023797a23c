// Checks dat.conf and the libraries that it names.
#include <map>

#include "dat/config/names.hpp"
#include "dtest/common/text.hpp"
#include "dtest/info/checks.hpp"

namespace dapple::tools {
namespace {

using registry::Entry;
using registry::Hardware;
using Entries = std::vector<const Entry*>;

// Such as "a (line 1), b (line 2), c (line 5) and 7 more".
std::string some_names(const Entries& entries) {
  constexpr std::size_t kShown = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(kShown, entries.size()); ++i) {
    text += format("%s%s", i == 0 ? "" : ", ", entries[i]->name);
    if (entries[i]->source == registry::Source::file) text += format(" (line %u)", entries[i]->line);
  }
  return entries.size() <= kShown ? text : text + format(" and %zu more", entries.size() - kShown);
}

std::string library_remedy(const char* library) {
  using namespace registry;
  for (const char* ours : {kRdmaCmLibrary, kSocketCmLibrary, kEmbeddedLibrary}) {
    if (names_library(library, ours)) {
      return format("Name it as %s, without a folder. It belongs beside libdat2.so.2; if it is not there, reinstall.",
                    ours);
    }
  }
  if (names_library(library, "libdaploucm.so") || names_library(library, "libdaplomcm.so")) {
    return format("Dapple has no ucm or mcm provider. On every host, name %s in its place or delete the line.",
                  kSocketCmLibrary);
  }
  return "Install the library, give its full path in dat.conf, or delete the line.";
}

void check_one_file(Examination& examination, const registry::Config& config) {
  const std::string path = place(config.path.get(), 0);
  const std::size_t found_before = examination.findings.size();
  for (const registry::Problem& problem : config.problems) {
    const char* remedy = !config.unreadable  ? "Correct or delete it; dat.conf(5) has the format."
                         : config.overriding ? "Point DAT_OVERRIDE at a file that this user can read, or unset it."
                                             : "Make it a dat.conf that every user can read, or delete it.";
    examination.problem("file", place(config.path.get(), problem.line) + ": " + problem.cause, remedy);
  }

  Entries stale;
  for (const Entry* entry : examination.entries) {
    if (entry->hardware == Hardware::absent && entry->file == config.path.get()) stale.push_back(entry);
  }
  if (!stale.empty()) {
    examination.problem("file",
                        format("%s names hardware that this host lacks: %s", path.c_str(), some_names(stale).c_str()),
                        "Delete those lines, or replace the file with the output of 'datinfo --write-conf'.");
  }
  if (config.overriding && !config.unreadable && config.declarations.empty() && examination.only == nullptr) {
    examination.problem("file",
                        format("DAT_OVERRIDE names %s, which declares no adapter, so none is listed", path.c_str()),
                        "Unset DAT_OVERRIDE, or fill the file with the output of 'datinfo --write-conf'.");
  }

  if (examination.findings.size() > found_before) return;
  const std::size_t count = config.declarations.size();
  examination.ok("file", format("%s declares %zu adapter%s", path.c_str(), count, count == 1 ? "" : "s"));
}

}  // namespace

void check_file(Examination& examination) {
  const std::vector<const registry::Config*> files = examination.inventory.files();
  if (files.empty()) examination.ok("file", "there is no dat.conf, and none is needed");
  for (const registry::Config* file : files) check_one_file(examination, *file);
}

void check_libraries(Examination& examination) {
  std::map<std::string, Entries> users;
  for (const Entry* entry : examination.entries) {
    if (entry->hardware == Hardware::absent) continue;
    if (registry::is_foreign_v1(*entry)) {
      examination.problem(
          "library", format("%s names %s, a provider for DAT 1", some_names({entry}).c_str(), entry->library),
          "Write a u2.0 line for the same vendor's provider for DAT 2; it serves both versions. Or delete the line.");
    } else {
      users[entry->library].push_back(entry);
    }
  }
  for (const auto& [library, entries] : users) {
    if (entries[0]->library_found) {
      examination.ok("library", library + " is there");
    } else {
      examination.problem("library", format("%s is missing, for %s", library.c_str(), some_names(entries).c_str()),
                          library_remedy(library.c_str()));
    }
  }
}

}  // namespace dapple::tools
