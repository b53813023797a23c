// What every DAT handle points to. An object's memory is never given back, and keeps its type: a freed object stays
// whole but marked dead, with working locks, until 1,024 more of its type have been freed. So a stale handle is
// recognised, and a call that races with a free finds a dead object instead of a crash.
#pragma once

#include <dat2/udat.h>

#include <dat2/dat_registry.h>

#include <atomic>
#include <cstdint>
#include <new>
#include <utility>

#include "dapl/transport/status.hpp"
#include "dat/os/base/list.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple {

class Adapter;

inline constexpr int kHandleTypes = DAT_HANDLE_TYPE_CSP + 1;

// The functions that the registry dispatches to, for the objects that this process has made.
const DAT_PROVIDER& provider_table();
// The same for a live object of that type. Its data path need not ask what the handle is.
const DAT_PROVIDER& provider_table(DAT_HANDLE_TYPE type);

// The registry reads word 0 of a handle.
struct Dispatchable {
  const DAT_PROVIDER* provider = &provider_table();
};

class Object : public Dispatchable, public os::ListNode<Object> {
 public:
  // Null unless `handle` is a live object.
  static Object* find_any(DAT_HANDLE handle) {
    auto* object = static_cast<Object*>(handle);
    return is_address(handle) && object->alive() ? object : nullptr;
  }

  // Null unless `handle` is a live T.
  template <typename T>
  static T* find(DAT_HANDLE handle) {
    return is_address(handle) && static_cast<Object*>(handle)->is(T::kType) ? static_cast<T*>(handle) : nullptr;
  }

  // Null unless `handle` is a live T of this object's adapter.
  template <typename T>
  T* sibling(DAT_HANDLE handle) const {
    T* other = find<T>(handle);
    return other != nullptr && &other->adapter() == adapter_ ? other : nullptr;
  }

  Adapter& adapter() const { return *adapter_; }
  DAT_HANDLE_TYPE type() const { return type_; }
  // Alive, and made by this library in this process.
  bool is_ours(DAT_HANDLE_TYPE type) const {
    return __atomic_load_n(&provider, __ATOMIC_RELAXED) == &provider_table(type);
  }
  // Alive, and of that type.
  bool is(DAT_HANDLE_TYPE type) const { return tag_.load(std::memory_order_relaxed) == kFirstTag + type; }
  bool alive() const { return tag_.load(std::memory_order_relaxed) - kFirstTag < kHandleTypes; }

  DAT_CONTEXT context() const { return {.as_64 = context_.load(std::memory_order_relaxed)}; }
  void set_context(DAT_CONTEXT context) { context_.store(context.as_64, std::memory_order_relaxed); }

  // A forked child starts with no freed objects: another thread may have been changing their lists.
  static void forget_slots();

 protected:
  Object(Adapter& adapter, DAT_HANDLE_TYPE type) : type_(type), adapter_(&adapter) {}

  // A new T, not yet alive. Null when memory runs out.
  template <typename T, typename... Arguments>
  static T* make(Arguments&&... arguments) {
    void* slot = nullptr;
    if (Object* oldest = take_slot(T::kType)) {
      static_cast<T*>(oldest)->~T();
      slot = oldest;
    } else if ((slot = os::allocate(sizeof(T), alignof(T))) != nullptr) {
      os::keep_forever(slot);
    }
    return slot == nullptr ? nullptr : new (slot) T(std::forward<Arguments>(arguments)...);
  }

  // Makes the handle valid, and lists the object with its adapter.
  void publish();
  // Ends a creation: publishes the object and gives out its handle, or recycles it if `made` is a failure.
  Status publish_if(Status made, DAT_HANDLE* handle);
  void withdraw();
  // The last step of a free, once the object holds no resource.
  void recycle();

 private:
  static constexpr std::uint32_t kFirstTag = 0x44415000;

  // Adapter handles are small indices, and programs pass them by mistake.
  static bool is_address(DAT_HANDLE handle) { return reinterpret_cast<std::uintptr_t>(handle) >= 0x10000; }
  static Object* take_slot(DAT_HANDLE_TYPE type);

  std::atomic<std::uint32_t> tag_{0};
  DAT_HANDLE_TYPE type_;
  Adapter* adapter_;
  std::atomic<std::uint64_t> context_{0};
  Object* next_freed_ = nullptr;
};

// The checks that every dat_*_query starts with. The mask is argument 2 and the result argument 3.
inline Status check_query(std::uint64_t mask, std::uint64_t all, const void* result) {
  if ((mask & ~all) != 0) return bad_argument(2);
  return mask != 0 && result == nullptr ? bad_argument(3) : kOk;
}

}  // namespace dapple
