#pragma once

#include <dat2/udat.h>

#include <cstdint>

namespace dapple {

// A growable first-in, first-out ring of events. Slots that are never needed are never touched.
class EventQueue {
 public:
  // `capacity` is at least the size. False, with the events kept, if memory runs out.
  [[nodiscard]] bool set_capacity(std::uint32_t capacity);
  // False when it is full and memory has run out.
  [[nodiscard]] bool push(const DAT_EVENT& event);
  // Writes only the first `size` bytes of `event`.
  void pop(DAT_EVENT& event, std::size_t size = sizeof(DAT_EVENT));
  // Drops the events and frees the ring.
  void release();

  std::uint32_t size() const { return size_; }
  std::uint32_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  const DAT_EVENT& operator[](std::uint32_t position) const { return slots_[slot_of(position)]; }

 private:
  std::uint32_t slot_of(std::uint32_t position) const {
    return first_ + position < capacity_ ? first_ + position : first_ + position - capacity_;
  }

  DAT_EVENT* slots_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace dapple
