#include "dat/os/heap/key_index.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace dapple {
namespace {

// An index that searched all its entries would not finish this.
TEST(KeyIndex, FindsEachOfAMillionUntilItIsRemoved) {
  // Some devices count in the upper bits of a key.
  for (const unsigned shift : {0U, 8U, 40U}) {
    std::vector<os::KeyIndex::Entry> entries(1'000'000);
    os::KeyIndex index;
    for (uint64_t i = 0; i < entries.size(); ++i) index.add(entries[i], i << shift, &entries[i]);
    for (uint64_t i = 0; i < entries.size(); i += 2) index.remove(entries[i]);
    for (uint64_t i = 0; i < entries.size(); ++i) ASSERT_EQ(index.find(i << shift), i % 2 == 0 ? nullptr : &entries[i]);
    for (os::KeyIndex::Entry& entry : entries) index.remove(entry);
    EXPECT_EQ(index.find(uint64_t{1} << shift), nullptr);
  }
}

TEST(KeyIndex, KeepsOneOfTwoEntriesOfAKeyWhenTheOtherGoes) {
  os::KeyIndex index;
  os::KeyIndex::Entry first;
  os::KeyIndex::Entry second;
  index.add(first, 5, &first);
  index.add(second, 5, &second);
  index.remove(second);
  EXPECT_EQ(index.find(5), &first);
}

}  // namespace
}  // namespace dapple
