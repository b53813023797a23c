// A one-way queue of packets in shared memory: a ring of cells, and a bulk area for payloads that a cell cannot hold.
//
// The two ends share no head or tail. The reader knows a new cell by its lap, and the writer is told what has been
// consumed. Positions count cells from the start, and only their low 32 bits travel.
//
// A lone packet so costs one cache line. In a stream, though, a reader that looked at the next cell would take each
// line away just as it is being written. It then looks only at the last cell of a batch, and fetches the others at
// once.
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
    const auto backlog = static_cast<std::uint32_t>(written_ - consumed_ + 1) / 4;
    cell.header.flags = static_cast<std::uint8_t>(header.flags | std::min(backlog, 15U) << Header::kBacklogShift);
    cell.lap.store(lap_of(written_++), std::memory_order_release);
    if (backlog != 0) prefetch_cells();
  }

  // After a packet of that size: takes the lines of the next one from the reader's cache, ahead of time.
  void prepare_for(std::uint32_t size) const {
    if (size <= kGuessedBytes || size > kLongestCached) return;
    const std::byte* next = bulk_ + expected_offset_;
    for (std::uint32_t at = 0; at < size; at += 64) prefetch_for_writing(next + at);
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
  }

  std::uint64_t position() const { return position_; }

  void prefetch() const { __builtin_prefetch(&next_cell()); }
  void prefetch_payload() const {
    if (guess_ == nullptr) return;
    __builtin_prefetch(guess_);
    __builtin_prefetch(guess_ + last_guessed_);
  }
  // Garbage counts too, so that it is found.
  bool has_packet() const { return is_written(position_); }
  bool streaming() const { return batch_ != 0; }

  // For a poll that will soon be repeated: the most packets to take now.
  std::uint32_t ready_packets() {
    if (batch_ == 0) return has_packet() ? kCells : 0;
    if (!is_written(position_ + batch_ - 1)) {
      if (os::now() < awaited_until_) return 0;
      batch_ = 0;
      return has_packet() ? kCells : 0;
    }
    for (std::uint32_t i = 0; i + 1 < batch_; ++i) __builtin_prefetch(&cells_[(position_ + i) % kCells]);
    return batch_;
  }

  // A batch is half of what the writer keeps in flight, so that both sides have work.
  void end_batch(const Header& last) {
    const std::uint32_t backlog = 4U * (last.flags >> Header::kBacklogShift);
    if (backlog >= kShortestStream) batch_ = std::max(batch_, std::min(backlog / 2, kLongestBatch));
    if (last.length > kLongestStreamed) batch_ = 0;
    if (batch_ != 0) awaited_until_ = os::now() + kLongestWait;
  }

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
    if (packet.header.size <= kGuessedBytes && batch_ == 0) {
      guess_ = bulk_ + bulk.next % kBulkSize;
      last_guessed_ = packet.header.size - 1U;
    }
    return true;
  }

  void consume() { ++position_; }
  // The writer has served its own packets up to there.
  void skip_to(std::uint32_t position) { position_ += position - static_cast<std::uint32_t>(position_); }

 private:
  static constexpr std::uint32_t kShortestStream = 8;
  static constexpr std::uint32_t kLongestBatch = 8;
  static constexpr std::uint32_t kLongestStreamed = 1024;
  static constexpr os::Microseconds kLongestWait = 2;  // For a batch to fill, in ticks of the clock.

  const Cell& next_cell() const { return cells_[position_ % kCells]; }
  bool is_written(std::uint64_t position) const {
    return cells_[position % kCells].lap.load(std::memory_order_relaxed) != lap_of(position) - 1;
  }

  const Cell* cells_ = nullptr;
  const std::byte* bulk_ = nullptr;
  std::uint64_t position_ = 0;
  const std::byte* guess_ = nullptr;
  std::uint32_t last_guessed_ = 0;
  std::uint32_t batch_ = 0;  // Zero unless the packets come in a stream.
  os::Microseconds awaited_until_ = 0;
};

}  // namespace dapple::transport
