#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "dat/config/config.hpp"
#include "dat/os/base/environment.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/host/file.hpp"

namespace dapple::registry {
namespace {

constexpr const char* kSystemPaths[] = {DAPPLE_SYSCONFDIR "/dat.conf", "/etc/rdma/dat.conf", "/etc/dat.conf"};

// If DAT_OVERRIDE was a relative path when this library was loaded: its absolute form, and the original within that.
char anchored_override[PATH_MAX];
const char* relative_override = nullptr;

// Job scripts give a relative path, and programs change folder before their first DAT call.
[[gnu::constructor]] void anchor_override() {
  const char* path = override_path();
  if (path == nullptr || path[0] == '/' || getcwd(anchored_override, sizeof anchored_override) == nullptr) return;
  char* end = anchored_override + std::strlen(anchored_override);
  const auto room = static_cast<std::size_t>(std::end(anchored_override) - end);
  if (static_cast<std::size_t>(std::snprintf(end, room, "/%s", path)) < room) relative_override = end + 1;
}

int read_text(const char* path, os::Array<char>& text) {
  struct stat status {};
  if (stat(path, &status) != 0) return errno;
  if (status.st_size > static_cast<off_t>(kLargestFile)) return EFBIG;
  if (!text.reserve(static_cast<std::size_t>(status.st_size))) return ENOMEM;
  return os::read_file(path, kLargestFile, text);
}

bool read_config(const char* path, Config& config) {
  config.path.reset(os::duplicate(path));
  const int error = config.path ? read_text(path, config.text) : ENOMEM;
  if (error == ENOMEM) return false;
  if (error == 0) return parse_config(config);

  config.unreadable = true;
  config.text = {};
  Problem problem{0, ""};
  std::snprintf(problem.cause, sizeof problem.cause, "cannot read this file%s: %s",
                config.overriding ? ", which DAT_OVERRIDE names" : "",
                error == EFBIG ? "it is larger than 16 MiB" : os::describe(error));
  return config.problems.push_back(problem);
}

bool read_first(std::span<const char* const> paths, Config& config) {
  for (const char* path : paths) {
    if (access(path, F_OK) != 0) continue;
    if (!read_config(path, config)) return false;
    // The file that we install is all comments, and must not hide the site's own.
    if (!config.declarations.empty() || !config.problems.empty()) return true;
    config = {};
  }
  return true;
}

}  // namespace

const char* override_path() {
  const char* path = os::variable("DAT_OVERRIDE");
  const bool anchored = path != nullptr && relative_override != nullptr && std::strcmp(path, relative_override) == 0;
  return anchored ? anchored_override : path;
}

std::span<const char* const> system_paths() { return kSystemPaths; }

bool load_config(Config& config, std::span<const char* const> paths, const char* second) {
  if (const char* path = override_path()) {
    config.overriding = true;
    return read_config(path, config);
  }
  Config further;
  if (!read_first(paths, config) || !read_first({&second, 1}, further)) return false;
  if (!further.path) return true;
  if (!config.path) {
    config = std::move(further);
    return true;
  }
  config.next = os::Make<Config>{}(std::move(further));
  return config.next != nullptr;
}

}  // namespace dapple::registry
