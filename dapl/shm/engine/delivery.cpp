// Gets a message to a peer that makes no call, as one does that watches its buffer.
//
// A peer that polls takes a message from the lane far faster than a system call could put it in place. One that does
// not would leave it there until its thread looks. So a post gives the peer a moment, and failing that takes the lane's
// turn and copies the message directly. Once the peer has proved that it polls, posts stop waiting, and only a sender
// that polls in vain steps in. For a send, the peer shows its oldest receive in the Turn.
#include "dapl/shm/engine/queue_pair.hpp"

namespace dapple::transport {
namespace {

// Counted in ticks of the clock, so the trial is at least half as long.
constexpr os::Microseconds kTrial = 2;
// A long message is worth a longer wait, because a peer that polls shares the copying.
constexpr std::uint32_t kBytesPerTrialTick = 64 << 10;
// A consumer that has seen its last byte may dequeue only once, as NetPIPE does, while the sender is still on its way
// back from the kernel. So the receiver waits this long for the sender's turn to end.
constexpr os::Microseconds kWaitForWriter = 20;

// Returns the state that it saw last.
std::uint64_t await_writer(const Turn& turn) {
  std::uint64_t state = turn.state.load();
  if ((state & Turn::kWriters) == 0) return state;
  const os::Microseconds end = os::now() + kWaitForWriter;
  while (((state = turn.state.load()) & Turn::kWriters) != 0 && os::now() < end) os::relax();
  return state;
}

}  // namespace

// The sender

QueuePair::Way QueuePair::choose_way() {
  if (!running()) return Way::usual;
  if (!channel_.direct()) {
    // There is no other way, so there is nothing to try.
    trust_.on_polled();
    return Way::lane;
  }
  if (const Presence presence = channel_.presence(); presence != Presence::polling && !channel_.is_watched()) {
    trust_.withdraw();
    return presence == Presence::away && requests_.empty() ? Way::direct : Way::usual;
  }
  if (trust_.is_full()) return Way::lane;
  if (!requests_.empty()) return Way::usual;
  return trust_.wants_trial() ? Way::trial : Way::direct;
}

void QueuePair::deliver_at_once(Work& work) {
  begin_waiting(work);
  unsent_ = &work;
  // A doorbell would be wasted if the delivery works.
  if (fill_lane() && !deliver()) channel_.tell();
  follow_up();
}

void QueuePair::hold_trial(std::uint32_t length) {
  const os::Microseconds end = os::now() + kTrial + std::min(length, kLargestCopy) / kBytesPerTrialTick;
  while (running()) {
    // Peers that post at the same time wait for each other. An answer, though, is left for our consumer's poll.
    engine_.catch_up(this);
    const bool peer_posted = channel_.requests_in.has_packet();
    if (running()) advance_requests();
    if (requests_.empty() || os::now() >= end) break;
    if (peer_posted) advance();
  }
  if (!running()) return;
  const std::uint64_t turn = channel_.theirs().turn.state.load();
  if (!requests_.empty() && (turn & Turn::kReaders) == 0) {
    advance_requests();
    if (deliver()) return trust_.on_ignored();
  }
  const bool taken = requests_.empty() || (turn & Turn::kReaders) != 0;
  if (!taken) return trust_.on_ignored();
  (turn & Turn::kInPoll) != 0 ? trust_.on_polled() : trust_.withdraw();
}

bool QueuePair::deliver() {
  bool had_turn = false;
  while (running() && requests_.front() != unsent_ && (delivered_ != 0 || take_writers_turn())) {
    had_turn = true;
    if (deliver_oldest() == Step::blocked) break;
  }
  if (!had_turn) return false;
  // The peer may have come meanwhile, and found the turn taken.
  if (delivered_ == 0) channel_.tell(requests_.empty() ? Presence::asleep : Presence::away);
  return true;
}

bool QueuePair::take_writers_turn() {
  const Work& work = *requests_.front();
  Turn& turn = channel_.theirs().turn;
  if (!work.is_plain() || !channel_.direct()) return false;
  const std::uint64_t position = static_cast<std::uint32_t>(channel_.requests_out.consumed());
  std::uint64_t state = turn.state.load();
  if ((state & ~(Turn::kInPoll | Turn::kFilled)) != position) return false;
  const bool is_send = work.header.kind == Kind::send;
  if (is_send && ((state & Turn::kFilled) != 0 || turn.has_receive.load() == 0 || !channel_.claim_delivery()))
    return false;
  const bool taken = turn.state.compare_exchange_strong(state, (state & ~Turn::kInPoll) | Turn::kWriters);
  if (is_send && !taken) channel_.release_delivery();
  return taken;
}

// Whatever goes wrong is left to the peer, who meets the message again and judges it as usual.
QueuePair::Step QueuePair::deliver_oldest() {
  Work& work = *requests_.front();
  const Header& header = work.header;
  const bool is_send = header.kind == Kind::send;
  Turn& turn = channel_.theirs().turn;
  const DAT_LMR_TRIPLET room =
      is_send ? snapshot<DAT_LMR_TRIPLET>(&turn.segment) : DAT_LMR_TRIPLET{header.address, header.length, header.key};
  const std::uint32_t rights = is_send ? kLocalWrite : kRemoteWrite;
  const std::uint32_t size = next_part(header.length - delivered_, kLargestCopy);
  const bool allowed = header.length <= room.segment_length && channel_.peer_allows(room, rights) &&
                       (work.is_inline() || allow(work.segments(), header.length, kLocalRead));
  if (is_send && !channel_.is_watched()) channel_.hint();
  const DAT_LMR_TRIPLET target{room.virtual_address, header.length, room.lmr_context};
  const Copied copied = allowed
                            ? channel_.copy({DirectCopy::kToPeer, work.segments(), target, rights, delivered_, size})
                            : Copied::denied;
  if (copied == Copied::done && (delivered_ += size) != header.length) {
    engine_.continue_later(*this);
    return Step::blocked;
  }
  delivered_ = 0;
  const bool done = copied == Copied::done;
  if (done && is_send) turn.filled_with = header;
  const auto start = static_cast<std::uint32_t>(channel_.requests_out.consumed());
  const auto end = static_cast<std::uint32_t>(work.end);
  const std::uint64_t after = (done ? end : start) | (done && is_send ? Turn::kFilled : 0);
  // During a write the peer may take in an earlier send. A peer that has halted meanwhile flushes its receive, so a
  // send must not succeed then.
  bool ended = false;
  for (const std::uint64_t filled : {Turn::kFilled, std::uint64_t{0}}) {
    std::uint64_t ours = start | Turn::kWriters | filled;
    ended = ended || (turn.state.load() == ours && turn.state.compare_exchange_strong(ours, after | filled));
  }
  const bool accepted = ended || !is_send;
  if (is_send && !(done && ended)) channel_.release_delivery();
  if (copied == Copied::bad_key && !is_send) return fail_request(Outcome::remote_key);
  if (!done || !accepted) return Step::blocked;
  note_consumed(end);
  return Step::done;
}

// The receiver

bool QueuePair::take_turn_back(std::uint64_t ours) {
  std::atomic<std::uint64_t>& state = channel_.ours().turn.state;
  std::uint64_t seen = await_writer(channel_.ours().turn);
  if ((seen & Turn::kWriters) != 0 || !state.compare_exchange_strong(seen, ours)) return false;
  accept_deliveries(seen);
  return true;
}

void QueuePair::accept_deliveries(std::uint64_t state) {
  channel_.requests_in.skip_to(static_cast<std::uint32_t>(state));
  ++messages_;
  if ((state & Turn::kFilled) != 0) complete_filled_receive();
}

void QueuePair::accept_filled_receive() {
  std::atomic<std::uint64_t>& state = channel_.ours().turn.state;
  if ((state.load() & Turn::kFilled) == 0) return;
  complete_filled_receive();
  show_oldest_receive();
  state.fetch_and(~Turn::kFilled);
}

void QueuePair::complete_filled_receive() {
  const auto header = snapshot<Header>(&channel_.ours().turn.filled_with);
  engine_.delivery.release(identity_.pair);
  if (receives_.empty()) return;
  Work& receive = receives_.pop_front();
  receive.header.kind = Kind::send;
  receive.header.flags = header.flags & Header::kSolicited;
  receive.header.length = std::min(header.length, receive.header.length);
  receive_completions_->add(receive, Outcome::success);
}

void QueuePair::keep_turn_for_good() {
  if ((turn_ & Turn::kReaders) == 0) {
    await_writer(channel_.ours().turn);
    turn_ = Turn::kReaders;
    accept_deliveries(channel_.ours().turn.state.exchange(Turn::kReaders));
  }
  engine_.delivery.release(identity_.pair);
  engine_.accept_delivery();
}

}  // namespace dapple::transport
