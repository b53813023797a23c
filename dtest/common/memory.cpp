#include "dtest/common/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "dtest/common/text.hpp"

namespace dapple::tools {

void fill_pattern(Bytes bytes, std::uint64_t seed) {
  std::uint64_t state = (seed + 1) * 0x9e3779b97f4a7c15;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof state) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    const std::uint64_t word = htole64(state | 0x0202020202020202);
    std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
  }
}

void expect_same(Bytes got, Bytes wanted, const char* what, std::size_t from) {
  if (from >= got.size() || std::memcmp(&got[from], &wanted[from], got.size() - from) == 0) return;
  std::size_t at = from;
  while (at + 1 < got.size() && got[at] == wanted[at]) ++at;
  throw Failure(
      format("wrong data in %s: byte %zu of %zu is 0x%02x, not 0x%02x", what, at, got.size(), got[at], wanted[at]));
}

Buffer::Pages::Pages(std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (start == MAP_FAILED) throw Failure(format("cannot allocate %s: %s", size_text(size).c_str(), strerror(errno)));
  bytes = {static_cast<std::uint8_t*>(start), size};
}

Buffer::Pages::~Pages() { munmap(bytes.data(), bytes.size()); }

Region register_memory(const Adapter& adapter, DAT_PZ_HANDLE zone, Bytes bytes, DAT_MEM_PRIV_FLAGS rights) {
  Region region{{adapter.log(), "dat_lmr_free", dat_lmr_free}};
  DAT_REGION_DESCRIPTION description{};
  description.for_va = bytes.data();
  DAT_VLEN registered_size = 0;
  DAT_VADDR registered_address = 0;
  try {
    region.handle.create("dat_lmr_create", [&](DAT_HANDLE* made) {
      return dat_lmr_create(adapter.ia(), DAT_MEM_TYPE_VIRTUAL, description, bytes.size(), zone, rights, DAT_VA_TYPE_VA,
                            made, &region.local_context, &region.remote_context, &registered_size, &registered_address);
    });
  } catch (const CallFailure& failure) {
    throw CallFailure(format("cannot register %s of memory: %s", size_text(bytes.size()).c_str(), failure.what()),
                      failure.type);
  }
  return region;
}

Buffer::Buffer(const Adapter& adapter, std::size_t size, DAT_MEM_PRIV_FLAGS rights)
    : pages_(size), region_(register_memory(adapter, adapter.zone(), bytes(), rights)) {}

DAT_RMR_TRIPLET Buffer::for_peer() const {
  const DAT_LMR_TRIPLET local = first(bytes().size()).triplet();
  return {local.virtual_address, local.segment_length, region_.remote_context};
}

Messages::Messages(const Adapter& adapter, std::size_t largest) : buffer_(adapter, largest + kWindows * kStride) {
  fill_pattern(buffer_.bytes(), 0);
}

}  // namespace dapple::tools
