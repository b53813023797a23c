#include "test/support/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace dapple::test {
namespace {

template <typename Triplet>
Triplet triplet(DAT_VADDR address, size_t length, DAT_UINT32 key) {
#if DAT_VERSION_MAJOR > 1
  return {address, static_cast<DAT_SEG_LENGTH>(length), key};
#else
  // Programs for DAT 1.2 leave junk in a triplet's pad.
  constexpr DAT_UINT32 kPadding = 0xdeadbeef;
  return {key, kPadding, address, length};
#endif
}

uint8_t pattern_byte(uint64_t seed, size_t index) {
  uint64_t mixed = (seed + 1) * 0x9e3779b97f4a7c15 + index * 0xd1342543de82ef95;
  mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
  return std::max<uint8_t>(static_cast<uint8_t>(mixed >> 56), 1);
}

uint8_t* map_zeroes(size_t size) {
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) fail_system("mmap");
  return static_cast<uint8_t*>(address);
}

}  // namespace

void fill_pattern(std::span<uint8_t> bytes, uint64_t seed) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = pattern_byte(seed, i);
}

bool holds_pattern(std::span<const uint8_t> bytes, uint64_t seed) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != pattern_byte(seed, i)) return false;
  }
  return true;
}

bool is_zero(std::span<const uint8_t> bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](uint8_t byte) { return byte == 0; });
}

DAT_LMR_TRIPLET local_triplet(DAT_VADDR address, size_t length, DAT_LMR_CONTEXT key) {
  return triplet<DAT_LMR_TRIPLET>(address, length, key);
}

DAT_RMR_TRIPLET remote_triplet(DAT_VADDR address, size_t length, DAT_RMR_CONTEXT key) {
  return triplet<DAT_RMR_TRIPLET>(address, length, key);
}

DAT_RETURN create_lmr(DAT_IA_HANDLE ia, void* memory, size_t size, DAT_PZ_HANDLE pz, unsigned rights,
                      DAT_LMR_HANDLE* lmr, DAT_LMR_CONTEXT* local_key, DAT_RMR_CONTEXT* remote_key) {
  DAT_VLEN registered_size = 0;
  DAT_VADDR registered_address = 0;
  return dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory}, size, pz, static_cast<DAT_MEM_PRIV_FLAGS>(rights),
#if DAT_VERSION_MAJOR > 1
                        DAT_VA_TYPE_VA,
#endif
                        lmr, local_key, remote_key, &registered_size, &registered_address);
}

void Buffer::Unmap::operator()(uint8_t* address) const { munmap(address, size); }

Buffer::Buffer(const Adapter& ia, size_t size, unsigned rights, DAT_PZ_HANDLE pz)
    : memory_(map_zeroes(size), Unmap{size}) {
  REQUIRE_OK(
      create_lmr(ia, data(), size, pz != nullptr ? pz : ia.pz.get(), rights, lmr.out(), &lmr_context, &rmr_context));
}

std::span<uint8_t> Buffer::bytes(size_t offset, size_t length) const {
  if (offset > size() || (length != kRest && length > size() - offset)) fail("the range is outside the buffer");
  return {data() + offset, length == kRest ? size() - offset : length};
}

DAT_LMR_TRIPLET Buffer::local(size_t offset, size_t length) const {
  return local_triplet(reinterpret_cast<uintptr_t>(data()) + offset, length == kRest ? size() - offset : length,
                       lmr_context);
}

DAT_RMR_TRIPLET Buffer::remote(size_t offset, size_t length) const {
  const DAT_LMR_TRIPLET range = local(offset, length);
  return remote_triplet(range.virtual_address, range.segment_length, rmr_context);
}

}  // namespace dapple::test
