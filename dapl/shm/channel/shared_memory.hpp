// Memory without a name, which is passed as a descriptor and goes away with its last user.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "dapl/transport/status.hpp"
#include "dat/os/base/descriptor.hpp"

namespace dapple::transport {

// The process's file size limit, which holds for this memory too.
std::uint64_t largest_shared_memory();

// Its size is sealed, so nobody can turn an access into SIGBUS.
Status create_shared_memory(const char* name, std::size_t size, os::Descriptor& memory);

class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  // Refuses memory that is too small or could shrink.
  Status map(int memory, std::size_t offset, std::size_t size, int protection);

  template <typename T>
  T* as() const {
    return static_cast<T*>(start_);
  }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

// Gives pages of shared memory back to the system. They then read as zeros.
void discard_pages(std::byte* start, std::size_t size);

}  // namespace dapple::transport
