#pragma once

#include <cstddef>
#include <cstdint>

namespace dapple::os {

// Finds objects by a number, in constant time. Adding cannot fail: without memory to grow, it only gets slower. The
// caller provides the lock.
class KeyIndex {
 public:
  // A member of the object that is to be found.
  class Entry {
    friend class KeyIndex;

    Entry* next_ = nullptr;
    Entry** link_ = nullptr;  // What points to this entry; null if it is in no index.
    std::uint64_t key_ = 0;
    void* owner_ = nullptr;
  };

  KeyIndex() = default;
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;

  void add(Entry& entry, std::uint64_t key, void* owner);
  // Does nothing to an entry that is in no index.
  void remove(Entry& entry);
  // The owner of an entry with that key, or null.
  void* find(std::uint64_t key) const;

 private:
  static constexpr std::size_t kFewestBuckets = 16;

  Entry*& bucket_of(std::uint64_t key) const;
  void link(Entry& entry);
  void rehash(std::size_t bucket_count);

  Entry* first_buckets_[kFewestBuckets] = {};
  Entry** buckets_ = first_buckets_;
  std::size_t bucket_count_ = kFewestBuckets;  // A power of two.
  std::size_t size_ = 0;
};

}  // namespace dapple::os
