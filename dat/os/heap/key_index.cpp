#include "dat/os/heap/key_index.hpp"

#include <algorithm>
#include <utility>

#include "dat/os/heap/heap.hpp"

namespace dapple::os {

// Devices number their keys in strides, so the key is mixed first.
KeyIndex::Entry*& KeyIndex::bucket_of(std::uint64_t key) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
  return buckets_[(key * kGoldenRatio >> 32) & (bucket_count_ - 1)];
}

void KeyIndex::link(Entry& entry) {
  entry.link_ = &bucket_of(entry.key_);
  entry.next_ = std::exchange(*entry.link_, &entry);
  if (entry.next_ != nullptr) entry.next_->link_ = &entry.next_;
}

void KeyIndex::add(Entry& entry, std::uint64_t key, void* owner) {
  entry.key_ = key;
  entry.owner_ = owner;
  link(entry);
  if (++size_ > bucket_count_) rehash(2 * bucket_count_);
}

void KeyIndex::remove(Entry& entry) {
  if (entry.link_ == nullptr) return;
  if (entry.next_ != nullptr) entry.next_->link_ = entry.link_;
  *std::exchange(entry.link_, nullptr) = entry.next_;
  if (--size_ < bucket_count_ / 8 && bucket_count_ > kFewestBuckets) {
    rehash(size_ == 0 ? kFewestBuckets : bucket_count_ / 2);
  }
}

void* KeyIndex::find(std::uint64_t key) const {
  const Entry* entry = bucket_of(key);
  while (entry != nullptr && entry->key_ != key) entry = entry->next_;
  return entry != nullptr ? entry->owner_ : nullptr;
}

void KeyIndex::rehash(std::size_t bucket_count) {
  auto* buckets =
      bucket_count == kFewestBuckets ? first_buckets_ : static_cast<Entry**>(allocate(bucket_count * sizeof(void*)));
  if (buckets == nullptr) return;
  std::fill_n(buckets, bucket_count, nullptr);
  Entry** old = std::exchange(buckets_, buckets);
  const std::size_t old_count = std::exchange(bucket_count_, bucket_count);
  for (std::size_t i = 0; i < old_count; ++i) {
    while (Entry* entry = old[i]) {
      old[i] = entry->next_;
      link(*entry);
    }
  }
  if (old != first_buckets_) release(old);
}

}  // namespace dapple::os
