#include "dat/os/heap/checked_heap.hpp"

#include <algorithm>
#include <cstring>

#include "dat/os/base/log.hpp"
#include "dat/os/heap/memory_tools.hpp"

namespace dapple::os {
namespace {

constexpr std::size_t kGuardSize = 32;
constexpr std::size_t kQuarantineBytes = std::size_t{4} << 20;
// Only so much of a freed block is filled, so that a large ring that was never used does not become resident.
constexpr std::size_t kLargestFill = std::size_t{256} << 10;
constexpr unsigned char kGuardByte = 0xab;
constexpr unsigned char kFreedByte = 0xdd;

void fill_and_forbid(unsigned char* start, std::size_t size, unsigned char value) {
  tools::allow(start, size);
  std::memset(start, value, size);
  tools::forbid(start, size);
}

// Mends what it finds, so that each piece of damage is reported once.
bool was_overwritten(unsigned char* start, std::size_t size, unsigned char value) {
  tools::allow(start, size);
  const bool overwritten = size != 0 && (start[0] != value || std::memcmp(start, start + 1, size - 1) != 0);
  if (overwritten) std::memset(start, value, size);
  tools::forbid(start, size);
  return overwritten;
}

}  // namespace

// The list node comes first, so the rest outlasts Slots::give_back() and a late second free is still recognised.
struct CheckedHeap::Record : ListNode<> {
  enum class State { in_use, kept, freed };

  Record(std::size_t start, std::size_t bytes, Origin where, unsigned lists)
      : offset(start), size(bytes), origin(where), generation(lists) {}

  unsigned char* block() { return reinterpret_cast<unsigned char*>(this) + offset; }
  std::size_t slot_size() const { return Slots::span_of(this).slot_size; }
  std::size_t filled_size() const { return std::min(size, kLargestFill); }

  void complain(const char* what) {
    log_error("heap: %s: block of %zu bytes at %p, allocated at %s:%d", what, size, static_cast<void*>(block()),
              origin.file, origin.line);
  }

  void look_for_damage() {
    if (was_overwritten(block() - kGuardSize, kGuardSize, kGuardByte)) complain("underrun");
    if (was_overwritten(block() + size, kGuardSize, kGuardByte)) complain("overrun");
    if (state == State::freed && was_overwritten(block(), filled_size(), kFreedByte)) complain("write after free");
  }

  std::size_t offset;  // A pointer would hide a lost block from valgrind.
  std::size_t size;
  Origin origin;
  unsigned generation;
  State state = State::in_use;
};

void* CheckedHeap::allocate(std::size_t size, std::size_t alignment, Origin origin) {
  const std::size_t offset = round_up(sizeof(Record) + kGuardSize, alignment);
  if (size > Slots::kLargestSize - offset - kGuardSize) return nullptr;
  void* slot = slots_.take(Slots::class_of(round_up(offset + size + kGuardSize, alignment)));
  if (slot == nullptr) return nullptr;

  auto* record = new (slot) Record(offset, size, origin, generation_);
  in_use_.push_back(*record);
  fill_and_forbid(record->block() - kGuardSize, kGuardSize, kGuardByte);
  fill_and_forbid(record->block() + size, kGuardSize, kGuardByte);
  tools::forbid(record + 1, record->slot_size() - sizeof(Record));
  tools::note_allocated(record->block(), size, kGuardSize);
  return record->block();
}

CheckedHeap::Record* CheckedHeap::find(void* block) const {
  const Slots::Span& span = Slots::span_of(block);
  auto* record = span.is_intact() ? static_cast<Record*>(span.slot_of(block)) : nullptr;
  if (record == nullptr || record->block() != block) {
    log_error("heap: free of %p, which is not the start of a block", block);
  } else if (span.owner != &slots_) {
    record->complain("freed into another library's heap");
  } else if (record->state == Record::State::freed) {
    record->complain("double free");
  } else {
    return record;
  }
  return nullptr;
}

std::optional<std::size_t> CheckedHeap::size_of(void* block) const {
  const Record* record = find(block);
  if (record == nullptr) return std::nullopt;
  return record->size;
}

std::size_t CheckedHeap::release(void* block) {
  Record* record = find(block);
  if (record == nullptr) return 0;
  record->look_for_damage();
  tools::note_released(block, kGuardSize);
  tools::forbid(block, record->size);
  fill_and_forbid(record->block(), record->filled_size(), kFreedByte);
  record->state = Record::State::freed;

  // Making room first keeps even the largest block in quarantine until the next free.
  shrink_quarantine();
  if (record->generation == generation_) record->unlist();
  quarantine_.push_back(*record);
  quarantined_bytes_ += record->slot_size();
  return record->size;
}

void CheckedHeap::shrink_quarantine() {
  while (quarantined_bytes_ > kQuarantineBytes) {
    Record* record = quarantine_.pop_front();
    record->look_for_damage();
    quarantined_bytes_ -= record->slot_size();
    slots_.give_back(record, Slots::span_of(record).size_class);
  }
}

void CheckedHeap::keep_forever(void* block) const {
  if (Record* record = find(block)) record->state = Record::State::kept;
}

void CheckedHeap::report() {
  for (Record& record : quarantine_) record.look_for_damage();
  for (Record& record : in_use_) {
    record.look_for_damage();
    if (record.state == Record::State::in_use) record.complain("leak");
  }
}

void CheckedHeap::forget_lists() {
  new (&in_use_) List<Record>();
  new (&quarantine_) List<Record>();
  quarantined_bytes_ = 0;
  ++generation_;
}

}  // namespace dapple::os
