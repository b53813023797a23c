// A one-way queue of packets in shared memory: a ring of cells, and a bulk area for payloads that a cell cannot hold.
//
// The two ends share no head or tail. The reader knows a new cell by its lap, and the writer is told what has been
// consumed. Positions count cells from the start, and only their low 32 bits travel.
//
// A lone packet so costs one cache line. In a stream, though, a reader that looked at the next cell would take each
// line away just as it is being written. It then goes by the writer's tally, and fetches all finished cells at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "dapl/shm/channel/copy.hpp"
#include "dapl/shm/channel/protocol.hpp"
#include "dapl/shm/channel/shared_memory.hpp"
#include "dat/os/base/clock.hpp"

namespace dapple::transport {

// A reader that expects a payload of up to this size fetches its lines while it waits, and so along with the cell.
inline constexpr std::uint32_t kGuessedBytes = 128;

constexpr std::uint32_t lap_of(std::uint64_t position) { return static_cast<std::uint32_t>(position / kCells + 1); }

class LaneWriter {
 public:
  void attach(ChannelMemory& memory, Lane lane, Role writer) {
    cells_ = memory.cells[lane][writer];
    bulk_ = memory.bulk[lane][writer];
    tally_ = &memory.sides[writer].tallies[lane];
  }

  std::uint64_t written() const { return written_; }
  std::uint64_t consumed() const { return consumed_; }

  // Ignores a count that is old, and returns false for one that cannot be true.
  bool note_consumed(std::uint32_t count) {
    const std::uint32_t more = count - static_cast<std::uint32_t>(consumed_);
    if (more > written_ - consumed_) return more > INT32_MAX;
    consumed_ += more;
    return true;
  }

  // Where the next packet's payload goes, or null if the lane is full. publish() must follow.
  std::byte* reserve(std::uint32_t size) {
    if (written_ - consumed_ == kCells) return nullptr;
    if (written_ == consumed_) bulk_used_ = place_in_light_use(size);
    bulk_used_before_[written_ % kCells] = bulk_used_;
    return size <= kCellPayload ? cells_[written_ % kCells].payload : reserve_bulk(size);
  }

  void publish(const Header& header, std::uint32_t size, std::uint64_t consumed_here) {
    Cell& cell = cells_[written_ % kCells];
    cell.consumed = static_cast<std::uint32_t>(consumed_here);
    if (size > kCellPayload) cell.bulk = {bulk_offset_, expected_offset_};
    cell.header = header;
    cell.header.size = static_cast<std::uint16_t>(size);
    const bool stream = written_ - consumed_ >= kShortestStream;
    if (stream) cell.header.flags = header.flags | Header::kStream;
    cell.lap.store(lap_of(written_), std::memory_order_release);
    tally_->written.store(static_cast<std::uint32_t>(++written_), std::memory_order_release);
    if (stream) prefetch_cells();
  }

  // After a packet of that size: takes the lines of the next one from the reader's cache, ahead of time.
  void prepare_for(std::uint32_t size) const {
    if (size <= kGuessedBytes) return;
    const std::byte* next = bulk_ + expected_offset_;
    for (std::uint32_t at = 0; at < std::min(size, kLightUse); at += 64) prefetch_for_writing(next + at);
  }

  void prefetch() const { prefetch_for_writing(&cells_[written_ % kCells]); }

  // Whether more than a page of the bulk area is resident.
  bool swollen() const { return swollen_; }

  // Shrinks a lane that is empty and has been idle since the last call. Returns whether it has been in use.
  bool trim() {
    if (std::exchange(swelled_lately_, false)) return true;
    if (swollen_ && written_ == consumed_) {
      discard_pages(bulk_, kBulkSize);
      swollen_ = false;
    }
    return false;
  }

 private:
  static constexpr std::uint32_t kLightUse = 4096;
  static constexpr std::uint32_t kShortestStream = 6;
  static constexpr std::uint32_t kPrefetchDistance = 4;

  // Every post takes a lock, which waits until the previous post's cell is ours.
  void prefetch_cells() {
    for (prefetched_ = std::max(prefetched_, written_); prefetched_ < written_ + kPrefetchDistance; ++prefetched_) {
      prefetch_for_writing(&cells_[prefetched_ % kCells]);
    }
  }

  static constexpr std::uint32_t in_lines(std::uint32_t size) { return (size + 63) & ~63U; }

  // Lone payloads take turns in a few places, so that one can be prepared while another is being read.
  std::uint32_t place_in_light_use(std::uint32_t size) const {
    const std::uint32_t offset = bulk_used_ % kBulkSize;
    return offset + in_lines(size) <= std::max(kLightUse, 4 * in_lines(size)) ? offset : 0;
  }

  std::byte* reserve_bulk(std::uint32_t size) {
    const std::uint32_t rounded = in_lines(size);
    const std::uint32_t to_the_end = kBulkSize - bulk_used_ % kBulkSize;
    const std::uint32_t start = rounded <= to_the_end ? bulk_used_ : bulk_used_ + to_the_end;
    if (start + rounded - bulk_used_before_[consumed_ % kCells] > kBulkSize) return nullptr;
    bulk_used_ = start + rounded;
    const std::uint32_t offset = start % kBulkSize;
    if (offset + rounded > kLightUse) swollen_ = swelled_lately_ = true;
    expected_offset_ = written_ == consumed_ ? place_in_light_use(size) : bulk_used_ % kBulkSize;
    bulk_offset_ = offset;
    return bulk_ + offset;
  }

  Cell* cells_ = nullptr;
  std::byte* bulk_ = nullptr;
  Tally* tally_ = nullptr;
  std::uint64_t written_ = 0;
  std::uint64_t prefetched_ = 0;
  std::uint64_t consumed_ = 0;
  std::uint32_t bulk_used_ = 0;
  std::uint32_t bulk_offset_ = 0;      // Of the payload that was reserved last,
  std::uint32_t expected_offset_ = 0;  // and of the one after it.
  bool swollen_ = false;
  bool swelled_lately_ = false;
  std::uint32_t bulk_used_before_[kCells] = {};
};

struct Packet {
  Header header;
  std::uint32_t consumed;
  const std::byte* payload;  // Of header.size bytes, and still shared.
};

class LaneReader {
 public:
  void attach(const ChannelMemory& memory, Lane lane, Role writer) {
    cells_ = memory.cells[lane][writer];
    bulk_ = memory.bulk[lane][writer];
    tally_ = &memory.sides[writer].tallies[lane];
  }

  std::uint64_t position() const { return position_; }

  void prefetch() const { __builtin_prefetch(&next_cell()); }
  void prefetch_payload() const {
    if (guess_ == nullptr) return;
    __builtin_prefetch(guess_);
    __builtin_prefetch(guess_ + last_guessed_);
  }
  // Garbage counts too, so that it is found.
  bool has_packet() const { return next_cell().lap.load(std::memory_order_relaxed) != lap_of(position_) - 1; }
  bool streaming() const { return streaming_ != 0; }
  bool has_batch() const { return streaming_ != 0 ? tallied() != 0 : has_packet(); }

  // Returns the most packets to take now. Whatever the writer adds beyond them, it will tell of.
  std::uint32_t begin_batch() const {
    if (streaming_ == 0) return kCells;
    const std::uint32_t count = std::min(tallied(), kCells);
    for (std::uint32_t i = 0; i < count; ++i) __builtin_prefetch(&cells_[(position_ + i) % kCells]);
    return count;
  }

  void end_batch(std::uint32_t count, const Header& last) {
    if ((last.flags & Header::kStream) != 0 && last.length <= kLongestStreamed) {
      streaming_ = kLonePacketsToEnd;
      rests_until_ = count < kGoodBatch ? os::now() + kRest : 0;
    } else if (streaming_ != 0) {
      --streaming_;
    }
  }

  // Each look at the tally holds the writer up, so after a short batch polls leave it in peace for a moment.
  bool rests() const { return streaming_ != 0 && rests_until_ != 0 && os::now() < rests_until_; }

  // After has_packet(). Returns false for garbage.
  bool peek(Packet& packet) {
    const Cell& cell = next_cell();
    if (cell.lap.load(std::memory_order_acquire) != lap_of(position_)) return false;
    packet.consumed = snapshot<std::uint32_t>(&cell.consumed);
    packet.header = snapshot<Header>(&cell.header);
    packet.payload = cell.payload;
    guess_ = nullptr;
    if (packet.header.size <= kCellPayload) return true;
    const auto bulk = snapshot<decltype(cell.bulk)>(&cell.bulk);
    if (bulk.offset > kBulkSize - packet.header.size) return false;
    packet.payload = bulk_ + bulk.offset;
    if (packet.header.size <= kGuessedBytes && streaming_ == 0) {
      guess_ = bulk_ + bulk.next % kBulkSize;
      last_guessed_ = packet.header.size - 1U;
    }
    return true;
  }

  void consume() { ++position_; }
  // The writer has served its own packets up to there.
  void skip_to(std::uint32_t position) { position_ += position - static_cast<std::uint32_t>(position_); }

 private:
  static constexpr std::uint32_t kLonePacketsToEnd = 3;
  static constexpr std::uint32_t kLongestStreamed = 1024;
  static constexpr std::uint32_t kGoodBatch = 16;
  static constexpr os::Microseconds kRest = 1;  // At most: until the clock next moves.

  const Cell& next_cell() const { return cells_[position_ % kCells]; }
  // The cell may have been seen, and consumed, before its tally.
  std::uint32_t tallied() const {
    const std::uint32_t count = tally_->written.load(std::memory_order_acquire) - static_cast<std::uint32_t>(position_);
    return count == UINT32_MAX ? 0 : count;
  }

  const Cell* cells_ = nullptr;
  const std::byte* bulk_ = nullptr;
  const Tally* tally_ = nullptr;
  std::uint64_t position_ = 0;
  const std::byte* guess_ = nullptr;
  std::uint32_t last_guessed_ = 0;
  std::uint32_t streaming_ = 0;  // Lone packets to go until it is no stream any more.
  os::Microseconds rests_until_ = 0;
};

}  // namespace dapple::transport
