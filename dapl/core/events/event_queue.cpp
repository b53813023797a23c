#include "dapl/core/events/event_queue.hpp"

#include <algorithm>
#include <cstring>

#include "dat/os/heap/heap.hpp"

namespace dapple {

bool EventQueue::set_capacity(std::uint32_t capacity) {
  // The events move to the front, where a change of size leaves them alone.
  if (first_ + size_ > capacity_) {
    std::rotate(slots_, slots_ + first_, slots_ + capacity_);
  } else if (first_ != 0) {
    std::copy_n(slots_ + first_, size_, slots_);
  }
  first_ = 0;
  void* slots = os::reallocate(slots_, std::size_t{capacity} * sizeof(DAT_EVENT));
  if (slots == nullptr) return false;
  slots_ = static_cast<DAT_EVENT*>(slots);
  capacity_ = capacity;
  return true;
}

bool EventQueue::push(const DAT_EVENT& event) {
  if (size_ == capacity_ && (capacity_ >= INT32_MAX / 2 || !set_capacity(2 * capacity_ + 4))) return false;
  slots_[slot_of(size_++)] = event;
  return true;
}

void EventQueue::pop(DAT_EVENT& event, std::size_t size) {
  std::memcpy(&event, &slots_[first_], size);
  first_ = --size_ == 0 ? 0 : slot_of(1);
}

void EventQueue::release() {
  os::release(slots_);
  *this = {};
}

}  // namespace dapple
