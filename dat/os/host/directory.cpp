#include "dat/os/host/directory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "dat/os/base/descriptor.hpp"
#include "dat/os/base/wait.hpp"

namespace dapple::os {

int list_directory(const char* path, Array<FileName>& names) {
  NoCancel no_cancel;
  names.clear();
  const Descriptor directory(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory.is_open()) return errno;
  alignas(dirent64) char records[4096];
  while (const long size = syscall(SYS_getdents64, directory.get(), records, sizeof records)) {
    if (size < 0) return errno;
    for (const char* record = records; record < records + size;) {
      const char* name = record + offsetof(dirent64, d_name);
      record += reinterpret_cast<const dirent64*>(record)->d_reclen;
      if (name[0] == '.') continue;
      if (!names.push_back({})) return ENOMEM;
      std::memcpy(names.back().chars, name, strnlen(name, NAME_MAX));
    }
  }
  std::sort(names.begin(), names.end(),
            [](const FileName& a, const FileName& b) { return strverscmp(a.chars, b.chars) < 0; });
  return 0;
}

}  // namespace dapple::os
