// An adapter's keys. Each is kept twice: privately for our own checks, and in the directory for peers that copy
// directly. Needs the engine's lock.
#pragma once

#include <atomic>
#include <cstdint>

#include "dapl/shm/channel/protocol.hpp"
#include "dapl/transport/data_path.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple::transport {

inline constexpr std::uint32_t kLocalRead = DAT_MEM_PRIV_LOCAL_READ_FLAG;  // Every region has it, and no window.
inline constexpr std::uint32_t kLocalWrite = DAT_MEM_PRIV_LOCAL_WRITE_FLAG;
inline constexpr std::uint32_t kRemoteRead = DAT_MEM_PRIV_REMOTE_READ_FLAG;
inline constexpr std::uint32_t kRemoteWrite = DAT_MEM_PRIV_REMOTE_WRITE_FLAG;
inline constexpr std::uint32_t kRemoteAtomic = DAT_MEM_PRIV_EXTENSION_BASE;

constexpr std::uint32_t index_of(std::uint32_t key) { return key >> kGenerationBits; }

// Whether the pair `user` may use `range` with all of `rights`.
inline bool allows(const Grant& grant, Identity user, const DAT_LMR_TRIPLET& range, std::uint32_t rights) {
  const std::uint64_t offset = range.virtual_address - grant.address;
  return grant.key == range.lmr_context && grant.domain == user.domain && (grant.rights & rights) == rights &&
         (grant.pair == 0 || grant.pair == user.pair) && offset < grant.length &&
         range.segment_length <= grant.length - offset;
}

class KeyTable {
 public:
  void publish_in(Bulletin& bulletin) { published_ = bulletin.grants; }

  // An index has no key until grant().
  Status take_index(std::uint32_t& index);
  void return_index(std::uint32_t index);

  // Fills in the key, which differs from the index's earlier ones, and returns it.
  std::uint32_t grant(std::uint32_t index, Grant grant);
  // Returns the key that the index had, or zero.
  std::uint32_t kill(std::uint32_t index);
  // Kills a window's key on behalf of the one peer that it serves. Returns false for any other key.
  bool invalidate(Identity user, std::uint32_t key);

  bool allow(Identity user, const DAT_LMR_TRIPLET& range, std::uint32_t rights) const {
    const std::uint32_t index = index_of(range.lmr_context);
    return index < entries_.size() && allows(entries_[index].grant, user, range, rights);
  }

  // Looks at the segments that hold the first `length` bytes.
  bool allow(Identity user, Segments segments, std::uint32_t length, std::uint32_t rights) const {
    for (const DAT_LMR_TRIPLET* segment = segments.data(); length != 0; ++segment) {
      if (!allow(user, *segment, rights)) return false;
      length -= std::min(length, segment->segment_length);
    }
    return true;
  }

 private:
  struct Entry {
    Grant grant;
    std::uint32_t generation;
    std::uint32_t next_free;
  };

  os::Array<Entry> entries_;  // Index zero is never given out.
  std::uint32_t first_free_ = 0;
  Grant* published_ = nullptr;
};

}  // namespace dapple::transport
