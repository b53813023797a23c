#include "dat/providers/ia_handles.hpp"

#include <atomic>
#include <utility>

namespace dapple::registry {

// Number N lives in slot N modulo the table's size.
struct IaSlot {
  static constexpr std::uintptr_t kFree = 0;
  static constexpr std::uintptr_t kClosing = kLowestAddress;

  std::atomic<std::uintptr_t> state{kFree};  // The number, plus kClosing during a close.
  std::atomic<DAT_IA_HANDLE> object{nullptr};
  Registration* registration = nullptr;

  std::uintptr_t number() const { return state & ~kClosing; }
};

namespace {

constexpr std::size_t kMostIas = 1024;

IaSlot slots[kMostIas];
std::atomic<std::uintptr_t> last_number{0};

std::uintptr_t number_of(DAT_IA_HANDLE handle) {
  if (!is_address(handle)) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    return slots[number % kMostIas].number() == number ? number : 0;
  }
  // A new IA may have the address of one whose close has not returned yet, so an open one is preferred.
  std::uintptr_t closing = 0;
  for (const IaSlot& slot : slots) {
    if (slot.object != handle) continue;
    if ((slot.state & IaSlot::kClosing) == 0) return slot.number();
    closing = slot.number();
  }
  return closing;
}

}  // namespace

DAT_IA_HANDLE add_ia(DAT_IA_HANDLE object, Registration& registration) {
  for (std::intptr_t tries = 0; tries < kLowestAddress; ++tries) {
    const std::uintptr_t number = ++last_number % kLowestAddress;
    IaSlot& slot = slots[number % kMostIas];
    std::uintptr_t expected = IaSlot::kFree;
    if (number == 0 || !slot.state.compare_exchange_strong(expected, number | IaSlot::kClosing)) continue;
    slot.registration = &registration;
    slot.object = object;
    slot.state = number;
    return DAT_UL_TO_IA_HANDLE(number);
  }
  return nullptr;
}

DAT_IA_HANDLE ia_object(DAT_IA_HANDLE handle) {
  const std::uintptr_t number = number_of(handle);
  const IaSlot& slot = slots[number % kMostIas];
  DAT_IA_HANDLE object = slot.object;
  return number != 0 && slot.number() == number ? object : nullptr;
}

DAT_IA_HANDLE ia_number(DAT_IA_HANDLE handle) { return DAT_UL_TO_IA_HANDLE(number_of(handle)); }

ClosingIa::ClosingIa(DAT_IA_HANDLE handle) {
  std::uintptr_t number = number_of(handle);
  IaSlot& slot = slots[number % kMostIas];
  slot_ = number != 0 && slot.state.compare_exchange_strong(number, number | IaSlot::kClosing) ? &slot : nullptr;
}

ClosingIa::~ClosingIa() {
  if (slot_ != nullptr) slot_->state = slot_->number();
}

DAT_IA_HANDLE ClosingIa::object() const { return slot_ == nullptr ? nullptr : slot_->object.load(); }

Registration& ClosingIa::remove() {
  Registration& registration = *slot_->registration;
  slot_->object = nullptr;
  std::exchange(slot_, nullptr)->state = IaSlot::kFree;
  return registration;
}

}  // namespace dapple::registry
