// What is known of the other end, kept once however many connections lead there. Needs the control lock.
#pragma once

#include <sys/types.h>

#include <memory>

#include "dapl/shm/channel/protocol.hpp"
#include "dapl/shm/channel/shared_memory.hpp"
#include "dapl/transport/event_loop.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

// Another adapter's directory, mapped.
class PeerDirectory : public os::ListNode<> {
 public:
  struct Release {
    void operator()(PeerDirectory* directory) const;
  };
  using Reference = std::unique_ptr<PeerDirectory, Release>;

  static Status open(os::List<PeerDirectory>& known, int memory, Reference& directory);

  Board& board() const { return *board_.as<Board>(); }
  const Bulletin& bulletin() const { return *bulletin_.as<Bulletin>(); }

 private:
  ino_t inode_ = 0;
  int users_ = 0;
  Mapping board_;
  Mapping bulletin_;
};

class PeerProcess;

// Shuts a socket down when the process at its other end is gone. The kernel does not, while a forked child lives on.
class DeathWatch : public os::ListNode<> {
 public:
  DeathWatch() = default;
  ~DeathWatch();

  Status start(EventLoop& loop, os::List<PeerProcess>& known, pid_t pid, const os::Socket& socket);

 private:
  friend class PeerProcess;

  PeerProcess* process_ = nullptr;
  const os::Socket* socket_ = nullptr;
};

class PeerProcess : public os::ListNode<> {
 private:
  friend class DeathWatch;

  void on_death(std::uint32_t events);

  pid_t pid_ = 0;
  os::Descriptor handle_;
  Watch watch_{Callback<std::uint32_t>::to<&PeerProcess::on_death>(this)};
  os::List<DeathWatch> watchers_;
};

// False only if it is certain that no thread of the process is running, or waiting inside the kernel. It needs no lock
// and stays off the process heap.
bool may_be_running(pid_t pid);

}  // namespace dapple::transport
