#include "dapl/shm/channel/peer.hpp"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "dapl/shm/channel/copy.hpp"
#include "dapl/transport/shortage.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/host/directory.hpp"
#include "dat/os/host/file.hpp"

namespace dapple::transport {

Status PeerDirectory::open(os::List<PeerDirectory>& known, int memory, Reference& directory) {
  struct stat file {};
  if (fstat(memory, &file) != 0) return report_shortage("examine a peer's shared memory");
  PeerDirectory* found = nullptr;
  for (PeerDirectory& candidate : known) {
    if (candidate.inode_ == file.st_ino) found = &candidate;
  }
  if (found == nullptr) {
    os::Owned<PeerDirectory> made = os::Make<PeerDirectory>{}();
    if (made == nullptr) return kNoMemory;
    // Memory that holds no slot is too small for one, and so is refused.
    made->key_slots_ = std::max(key_slots_in(static_cast<std::uint64_t>(file.st_size)), 1U);
    DAPPLE_TRY(made->inboxes_.map(memory, 0, offsetof(Directory, gap), PROT_READ | PROT_WRITE));
    DAPPLE_TRY(made->published_.map(memory, offsetof(Directory, published),
                                    directory_size(made->key_slots_) - offsetof(Directory, published), PROT_READ));
    if (f_owner_ex owner{}; fcntl(memory, F_GETOWN_EX, &owner) == 0 && owner.type == F_OWNER_TID)
      made->thread_ = owner.pid;
    made->inode_ = file.st_ino;
    found = made.release();
    known.push_back(*found);
  }
  ++found->users_;
  directory.reset(found);
  return kOk;
}

void PeerDirectory::Release::operator()(PeerDirectory* directory) const {
  if (--directory->users_ != 0) return;
  directory->unlist();
  os::destroy(directory);
}

std::optional<Grant> PeerDirectory::find(std::uint32_t key) const {
  // The key moves if the table grows meanwhile. Each new mask is a larger one.
  for (std::uint32_t mask = 0, last = 0; (mask = published().key_mask.load() & (key_slots_ - 1)) > last; last = mask) {
    const Grant& slot = published().grants[key & mask];
    if (__atomic_load_n(&slot.key, __ATOMIC_SEQ_CST) != key) continue;
    const auto grant = snapshot<Grant>(&slot);
    std::atomic_thread_fence(std::memory_order_acquire);
    if (__atomic_load_n(&slot.key, __ATOMIC_RELAXED) == key) return grant;
  }
  return std::nullopt;
}

// The owner of a descriptor is the one thread number that the kernel translates between PID namespaces. If this fails,
// peers do without direct copies.
void name_directory_thread(int directory, pid_t thread) {
  const f_owner_ex owner{F_OWNER_TID, thread};
  fcntl(directory, F_SETOWN_EX, &owner);
}

// /proc may be absent, or be that of another PID namespace.
bool is_observable(pid_t pid) {
  char path[32] = "";
  if (pid == 0 || readlink("/proc/self", path, sizeof path - 1) < 0 || std::strtol(path, nullptr, 10) != getpid())
    return false;
  std::snprintf(path, sizeof path, "/proc/%d/task", pid);
  return access(path, R_OK) == 0;
}

bool may_be_running(pid_t pid) {
  if (kill(pid, 0) != 0 && errno == ESRCH) return false;
  char path[sizeof(os::FileName) + 40];
  std::snprintf(path, sizeof path, "/proc/%d/task", pid);
  os::Array<os::FileName> threads;
  if (os::list_directory(path, threads) != 0) return true;
  return std::any_of(threads.begin(), threads.end(), [&](const os::FileName& thread) {
    std::snprintf(path, sizeof path, "/proc/%d/task/%s/stat", pid, thread.chars);
    os::Array<char> text;
    if (os::read_file(path, 4096, text) != 0) return true;
    // The state follows the name, which is in brackets and may hold any character.
    const std::size_t name_end = std::string_view(text.data(), text.size()).rfind(')');
    if (name_end == std::string_view::npos || name_end + 2 >= text.size()) return true;
    return text[name_end + 2] == 'R' || text[name_end + 2] == 'D';
  });
}

}  // namespace dapple::transport
