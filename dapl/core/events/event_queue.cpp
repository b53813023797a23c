#include "dapl/core/events/event_queue.hpp"

#include <utility>

#include "dat/os/heap/heap.hpp"

namespace dapple {

bool EventQueue::reserve(std::uint32_t capacity) {
  if (capacity <= capacity_) return true;
  auto* slots = static_cast<DAT_EVENT*>(os::allocate(std::size_t{capacity} * sizeof(DAT_EVENT)));
  if (slots == nullptr) return false;
  for (std::uint32_t i = 0; i < size_; ++i) slots[i] = (*this)[i];
  os::release(std::exchange(slots_, slots));
  capacity_ = capacity;
  first_ = 0;
  return true;
}

bool EventQueue::push(const DAT_EVENT& event) {
  if (size_ == capacity_ && (capacity_ >= INT32_MAX / 2 || !reserve(2 * capacity_ + 4))) return false;
  slots_[slot_of(size_++)] = event;
  return true;
}

void EventQueue::pop(DAT_EVENT& event) {
  event = slots_[first_];
  first_ = --size_ == 0 ? 0 : slot_of(1);
}

void EventQueue::release() {
  os::release(slots_);
  *this = {};
}

}  // namespace dapple
