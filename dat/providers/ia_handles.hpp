// Programs know an open IA by a small number, and its provider knows it by an object's address. This maps each to the
// other, without a lock.
#pragma once

#include <dat2/dat.h>

#include <cstdint>

namespace dapple::registry {

struct Registration;

// IA numbers lie below this, and no object does.
inline constexpr std::intptr_t kLowestAddress = 0x8000;

// False for null and for IA numbers, and on a 64-bit host for negative values too.
inline bool is_address(DAT_HANDLE handle, std::intptr_t lowest = kLowestAddress) {
  if constexpr (sizeof handle == sizeof(std::int64_t)) return reinterpret_cast<std::intptr_t>(handle) >= lowest;
  return reinterpret_cast<std::uintptr_t>(handle) >= static_cast<std::uintptr_t>(lowest);
}

// Gives the object a number, or null if too many IAs are open. Numbers come round again only after all are used.
DAT_IA_HANDLE add_ia(DAT_IA_HANDLE object, Registration& registration);

// These take the number or the object, and give null unless the IA is open.
DAT_IA_HANDLE ia_object(DAT_IA_HANDLE handle);
DAT_IA_HANDLE ia_number(DAT_IA_HANDLE handle);

// Keeps other threads from closing an IA while this one does. Unless remove() is called, the IA stays open.
class ClosingIa {
 public:
  explicit ClosingIa(DAT_IA_HANDLE handle);
  ClosingIa(const ClosingIa&) = delete;
  ClosingIa& operator=(const ClosingIa&) = delete;
  ~ClosingIa();

  // Null if the IA is not open, or another thread is closing it.
  DAT_IA_HANDLE object() const;
  Registration& remove();

 private:
  struct IaSlot* slot_;
};

}  // namespace dapple::registry
