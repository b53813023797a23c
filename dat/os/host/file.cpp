#include "dat/os/host/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "dat/os/base/descriptor.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple::os {

int read_file(const char* path, std::size_t limit, Array<char>& contents) {
  contents.clear();
  const NoCancel no_cancel;
  const Descriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file.is_open()) return errno;
  for (;;) {
    char piece[4096];
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), piece, sizeof piece));
    if (count <= 0) return count == 0 ? 0 : errno;
    const auto size = static_cast<std::size_t>(count);
    if (size > limit - contents.size()) return EFBIG;
    if (!contents.resize(contents.size() + size)) return ENOMEM;
    std::memcpy(contents.end() - size, piece, size);
  }
}

}  // namespace dapple::os
