#include "dat/cache/eviction_queue.hpp"

namespace dapple::cache {

bool EvictionQueue::reserve(std::size_t entries) {
  return entries <= items_.size() || (entries < Entry::kUnqueued && items_.resize(entries));
}

void EvictionQueue::put(std::size_t position, Item item) {
  items_[position] = item;
  item.entry->queue_position = position & Entry::kUnqueued;
}

void EvictionQueue::sift(std::size_t position, Item item) {
  while (position > 0 && items_[(position - 1) / 2].seen_time > item.seen_time) {
    put(position, items_[(position - 1) / 2]);
    position = (position - 1) / 2;
  }
  for (std::size_t child = 2 * position + 1; child < count_; child = 2 * position + 1) {
    if (child + 1 < count_ && items_[child + 1].seen_time < items_[child].seen_time) ++child;
    if (items_[child].seen_time >= item.seen_time) break;
    put(position, items_[child]);
    position = child;
  }
  put(position, item);
}

void EvictionQueue::add(Entry& entry) { sift(count_++, {entry.last_used, &entry}); }

void EvictionQueue::remove(Entry& entry) {
  const std::size_t position = entry.queue_position;
  if (position == Entry::kUnqueued) return;
  entry.queue_position = Entry::kUnqueued;
  if (position != --count_) sift(position, items_[count_]);
}

Entry* EvictionQueue::oldest_idle() {
  while (count_ != 0) {
    Entry& entry = *items_[0].entry;
    if (entry.holds != 0) {
      remove(entry);
    } else if (entry.last_used != items_[0].seen_time) {
      sift(0, {entry.last_used, &entry});
    } else {
      return &entry;
    }
  }
  return nullptr;
}

}  // namespace dapple::cache
