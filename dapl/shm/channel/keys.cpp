#include "dapl/shm/channel/keys.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace dapple::transport {

Status KeyTable::take_index(std::uint32_t& index) {
  if (first_free_ != 0) {
    index = std::exchange(first_free_, entries_[first_free_].next_free);
    return kOk;
  }
  index = std::max(static_cast<std::uint32_t>(entries_.size()), 1U);
  if (index == kGrants) return {DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_MEMORY_REGION};
  return entries_.resize(index + 1) ? kOk : kNoMemory;
}

void KeyTable::return_index(std::uint32_t index) { entries_[index].next_free = std::exchange(first_free_, index); }

std::uint32_t KeyTable::grant(std::uint32_t index, Grant grant) {
  Entry& entry = entries_[index];
  grant.key = index << kGenerationBits | (++entry.generation & ((1U << kGenerationBits) - 1));
  entry.grant = grant;
  std::memcpy(&published_[index], &grant, offsetof(Grant, key));
  __atomic_store_n(&published_[index].key, grant.key, __ATOMIC_RELEASE);
  return grant.key;
}

std::uint32_t KeyTable::kill(std::uint32_t index) {
  __atomic_store_n(&published_[index].key, 0, __ATOMIC_SEQ_CST);
  return std::exchange(entries_[index].grant, {}).key;
}

bool KeyTable::invalidate(Identity user, std::uint32_t key) {
  const std::uint32_t index = index_of(key);
  if (index >= entries_.size() || entries_[index].grant.key != key || entries_[index].grant.pair != user.pair) {
    return false;
  }
  kill(index);
  return true;
}

}  // namespace dapple::transport
