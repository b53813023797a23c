#include "dapl/shm/channel/peer.hpp"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <string_view>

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
    DAPPLE_TRY(made->board_.map(memory, 0, sizeof(Board), PROT_READ | PROT_WRITE));
    DAPPLE_TRY(made->bulletin_.map(memory, offsetof(Directory, bulletin), sizeof(Bulletin), PROT_READ));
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

Status DeathWatch::start(EventLoop& loop, os::List<PeerProcess>& known, pid_t pid, const os::Socket& socket) {
  // A process in a namespace that we cannot see into has no number here.
  if (pid == 0 || pid == os::process_id()) return kOk;
  for (PeerProcess& candidate : known) {
    if (candidate.pid_ == pid) process_ = &candidate;
  }
  if (process_ == nullptr) {
    os::Owned<PeerProcess> made = os::Make<PeerProcess>{}();
    if (made == nullptr) return kNoMemory;
    made->pid_ = pid;
    made->handle_.reset(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    if (!made->handle_.is_open()) {
      if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) return report_shortage("watch a peer's process");
      // Unless it is gone already, this kernel or sandbox leaves us only the socket to go by.
      if (errno == ESRCH) socket.shut_down();
      return kOk;
    }
    DAPPLE_TRY(made->watch_.start(loop, made->handle_.get(), EPOLLIN));
    process_ = made.release();
    known.push_back(*process_);
  }
  socket_ = &socket;
  process_->watchers_.push_back(*this);
  return kOk;
}

DeathWatch::~DeathWatch() {
  unlist();
  if (process_ == nullptr || !process_->watchers_.empty()) return;
  process_->unlist();
  os::destroy(process_);
}

// Each link then reads what was sent before, and the end.
void PeerProcess::on_death(std::uint32_t /*events*/) {
  watch_.stop();
  unlist();
  for (const DeathWatch& watcher : watchers_) watcher.socket_->shut_down();
}

bool may_be_running(pid_t pid) {
  if (pid == 0) return true;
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
