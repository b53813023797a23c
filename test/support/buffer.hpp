// Registered memory, and patterns that show a byte in the wrong place.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "test/support/adapter.hpp"

namespace dapple::test {

// Each seed gives another sequence, and none holds a zero, so an untouched byte never passes for a delivered one.
void fill_pattern(std::span<uint8_t> bytes, uint64_t seed);
bool holds_pattern(std::span<const uint8_t> bytes, uint64_t seed);
bool is_zero(std::span<const uint8_t> bytes);

// These three hide what differs between the versions of DAT.
DAT_LMR_TRIPLET local_triplet(DAT_VADDR address, size_t length, DAT_LMR_CONTEXT key);
DAT_RMR_TRIPLET remote_triplet(DAT_VADDR address, size_t length, DAT_RMR_CONTEXT key);
DAT_RETURN create_lmr(DAT_IA_HANDLE ia, void* memory, size_t size, DAT_PZ_HANDLE pz, unsigned rights,
                      DAT_LMR_HANDLE* lmr, DAT_LMR_CONTEXT* local_key, DAT_RMR_CONTEXT* remote_key);

// Page-aligned and zeroed. A range is an offset and a length, and by default runs to the end.
class Buffer {
 public:
  static constexpr size_t kRest = SIZE_MAX;
#if DAT_VERSION_MAJOR > 1
  static constexpr unsigned kAllRights = static_cast<unsigned>(DAT_MEM_PRIV_ALL_FLAG) | DAT_IB_MEM_PRIV_REMOTE_ATOMIC;
#else
  static constexpr unsigned kAllRights = DAT_MEM_PRIV_ALL_FLAG;
#endif

  // A null `pz` stands for the adapter's own.
  Buffer(const Adapter& ia, size_t size, unsigned rights = kAllRights, DAT_PZ_HANDLE pz = DAT_HANDLE_NULL);

  uint8_t* data() const { return memory_.get(); }
  size_t size() const { return memory_.get_deleter().size; }
  std::span<uint8_t> bytes(size_t offset = 0, size_t length = kRest) const;

  // The range is not checked, so that a test can name one outside the region.
  DAT_LMR_TRIPLET local(size_t offset = 0, size_t length = kRest) const;
  DAT_RMR_TRIPLET remote(size_t offset = 0, size_t length = kRest) const;

  // A pattern starts at the start of its range.
  void fill(uint64_t seed, size_t offset = 0, size_t length = kRest) const {
    fill_pattern(bytes(offset, length), seed);
  }
  bool holds(uint64_t seed, size_t offset = 0, size_t length = kRest) const {
    return holds_pattern(bytes(offset, length), seed);
  }
  bool untouched(size_t offset = 0, size_t length = kRest) const { return is_zero(bytes(offset, length)); }

 private:
  struct Unmap {
    size_t size;
    void operator()(uint8_t* address) const;
  };

  // Before the region, which must go first.
  std::unique_ptr<uint8_t, Unmap> memory_;

 public:
  Lmr lmr;
  DAT_LMR_CONTEXT lmr_context = 0;
  DAT_RMR_CONTEXT rmr_context = 0;
};

}  // namespace dapple::test
