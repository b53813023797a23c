#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "dat/os/heap/heap.hpp"

namespace dapple::os {

// A growable array on the private heap. Unlike std::vector it reports exhaustion, and is then unchanged.
template <typename T>
class Array {
 public:
  Array() = default;
  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    Array(std::move(other)).swap(*this);
    return *this;
  }
  ~Array() {
    clear();
    release(items_);
  }

  [[nodiscard]] bool reserve(std::size_t capacity, Origin origin = Origin::here()) {
    if (capacity <= capacity_) return true;
    if (capacity > SIZE_MAX / kItemSize) return false;
    if constexpr (std::is_trivially_copyable_v<T> && alignof(T) <= kDefaultAlignment) {
      void* items = reallocate(items_, capacity * kItemSize, origin);
      if (items == nullptr) return false;
      items_ = static_cast<T*>(items);
    } else {
      auto* items = static_cast<T*>(allocate(capacity * kItemSize, alignof(T), origin));
      if (items == nullptr) return false;
      std::uninitialized_move_n(items_, size_, items);
      std::destroy_n(items_, size_);
      release(std::exchange(items_, items));
    }
    capacity_ = capacity;
    return true;
  }

  // New items are value-initialised.
  [[nodiscard]] bool resize(std::size_t size, Origin origin = Origin::here()) {
    if (!make_room(size, origin)) return false;
    while (size_ > size) pop_back();
    while (size_ < size) new (items_ + size_++) T();
    return true;
  }

  [[nodiscard]] bool push_back(T item, Origin origin = Origin::here()) {
    if (!make_room(size_ + 1, origin)) return false;
    new (items_ + size_++) T(std::move(item));
    return true;
  }

  void pop_back() { std::destroy_at(items_ + --size_); }
  // Keeps the order of the rest.
  void erase(T* item) {
    for (; item + 1 != end(); ++item) *item = std::move(item[1]);
    pop_back();
  }
  void clear() { std::destroy_n(items_, std::exchange(size_, 0)); }
  void swap(Array& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  T& back() { return items_[size_ - 1]; }
  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }

 private:
  static constexpr std::size_t kItemSize = sizeof(T[1]);

  bool make_room(std::size_t size, Origin origin) {
    return size <= capacity_ || reserve(size > 2 * capacity_ ? size : 2 * capacity_, origin);
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace dapple::os
