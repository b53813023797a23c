// Unmapping and discarding are raw system calls, so that a consumer's memory hooks never run on our thread.
#include "dapl/shm/channel/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "dapl/transport/shortage.hpp"
#include "dat/os/base/log.hpp"

namespace dapple::transport {

std::uint64_t largest_shared_memory() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

Status create_shared_memory(const char* name, std::size_t size, os::Descriptor& memory) {
  // The kernel would answer with SIGXFSZ.
  if (const std::uint64_t limit = largest_shared_memory(); size > limit) {
    os::log_error("cannot create %zu KiB of shared memory: the file size limit is %llu KiB; raise it with ulimit -f",
                  size / 1024, static_cast<unsigned long long>(limit / 1024));
    return DAT_INSUFFICIENT_RESOURCES;
  }
  memory.reset(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory.is_open() || ftruncate(memory.get(), static_cast<off_t>(size)) != 0 ||
      fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return report_shortage("create shared memory");
  }
  return kOk;
}

Mapping::~Mapping() {
  if (start_ != nullptr) syscall(SYS_munmap, start_, size_);
}

Status Mapping::map(int memory, std::size_t offset, std::size_t size, int protection) {
  const int seals = fcntl(memory, F_GET_SEALS);
  struct stat file {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memory, &file) != 0 ||
      static_cast<std::size_t>(file.st_size) < offset + size) {
    os::log_error("the embedded provider refuses a peer's shared memory, which is too small or not sealed");
    return DAT_PROTECTION_VIOLATION;
  }
  void* start = mmap(nullptr, size, protection, MAP_SHARED, memory, static_cast<off_t>(offset));
  if (start == MAP_FAILED) return report_shortage("map shared memory");
  // Little of it is ever touched, and a huge page would make all of it resident.
  syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
  // A forked child has no use for it, and would keep it from being freed.
  syscall(SYS_madvise, start, size, MADV_DONTFORK);
  start_ = start;
  size_ = size;
  return kOk;
}

void discard_pages(std::byte* start, std::size_t size) { syscall(SYS_madvise, start, size, MADV_REMOVE); }

}  // namespace dapple::transport
