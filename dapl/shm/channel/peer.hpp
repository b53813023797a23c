// What is known of the other end, kept once however many connections lead there. Needs the control lock.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "dapl/shm/channel/protocol.hpp"
#include "dapl/shm/channel/shared_memory.hpp"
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

  Inbox& inbox_for(std::uint32_t pair) const { return inboxes_.as<Inbox>()[engine_of(pair)]; }
  Delivery& delivery() const { return inboxes_.as<Directory>()->delivery; }
  const Published& published() const { return *published_.as<Published>(); }
  // What `key` allows, if it is alive.
  std::optional<Grant> find(std::uint32_t key) const;
  // The adapter's thread, by its number in our PID namespace, or zero if it has none there. That thread ends before an
  // exec replaces the process's memory, so a copy that is addressed to it can never land in another program.
  pid_t thread() const { return thread_; }

 private:
  ino_t inode_ = 0;
  int users_ = 0;
  pid_t thread_ = 0;
  std::uint32_t key_slots_ = 0;
  Mapping inboxes_;
  Mapping published_;
};

// Makes `thread` the one that PeerDirectory::thread() gives to those who are passed `directory`.
void name_directory_thread(int directory, pid_t thread);

// Whether may_be_running() can tell anything about the process.
bool is_observable(pid_t pid);
// False only if it is certain that no thread of the process is running, or waiting inside the kernel. It needs no lock
// and stays off the process heap.
bool may_be_running(pid_t pid);

}  // namespace dapple::transport
