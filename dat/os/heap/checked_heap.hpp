// The heap as it runs under DAT_HEAP_DEBUG=1, AddressSanitizer or valgrind. A slot holds a record, a guard, the block
// and another guard, and a freed block waits in quarantine before its slot is reused. Damage is reported on stderr and
// the process goes on. The caller provides the lock.
#pragma once

#include <cstddef>
#include <optional>

#include "dat/os/base/list.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/heap/slots.hpp"

namespace dapple::os {

class CheckedHeap {
 public:
  explicit constexpr CheckedHeap(Slots& slots) : slots_(slots) {}

  void* allocate(std::size_t size, std::size_t alignment, Origin origin);
  // The size that was asked for. Empty, with a report, unless `block` is in use and ours.
  std::optional<std::size_t> size_of(void* block) const;
  // Returns the bytes that are no longer in use.
  std::size_t release(void* block);
  void keep_forever(void* block) const;
  // Lists the blocks in use, and looks for damage in those and in the quarantine.
  void report();
  // For a child whose parent forked in the middle of a change to the lists.
  void forget_lists();

 private:
  struct Record;

  Record* find(void* block) const;
  void shrink_quarantine();

  Slots& slots_;
  List<Record> in_use_;
  List<Record> quarantine_;
  std::size_t quarantined_bytes_ = 0;
  unsigned generation_ = 0;  // A record from an earlier one belongs to a forgotten list.
};

}  // namespace dapple::os
