#include "dapl/shm/channel/channel.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace dapple::transport {

void Channel::exchange(Attachment& attachment) {
  std::swap(attached_, attachment);
  auto* memory = attached_.memory.as<ChannelMemory>();
  if (memory == nullptr) return;
  const Role other = attached_.role == kActive ? kPassive : kActive;
  ours_ = &memory->sides[attached_.role];
  theirs_ = &memory->sides[other];
  requests_out.attach(*memory, kRequestLane, attached_.role);
  replies_out.attach(*memory, kReplyLane, attached_.role);
  requests_in.attach(*memory, kRequestLane, other);
  replies_in.attach(*memory, kReplyLane, other);
  ours_->attention.takes_copies.store(attached_.observable ? 1 : 0);
}

void Channel::allow_direct(bool allowed) {
  direct_ = allowed && sizeof(iovec) == sizeof(Access::words) && attached_.directory->thread() != 0 &&
            theirs_->attention.takes_copies.load() != 0;
}

void Channel::hint() const {
  const std::uint32_t pair = attached_.peer.pair;
  attached_.directory->inbox_for(pair).news.word_of(pair).fetch_or(PairSet::bit_of(pair));
}

void Channel::announce(Presence wake_from) const {
  hint();
  if (presence() >= wake_from) ring();
}

// A failure needs no answer: a full socket will wake the peer anyway, and the link notices a closed one.
void Channel::ring() const {
  if (theirs_->attention.rung.exchange(1) != 0) return;
  const char doorbell = 0;
  syscall(SYS_sendto, attached_.socket, &doorbell, sizeof doorbell, MSG_DONTWAIT | MSG_NOSIGNAL, nullptr, 0);
}

}  // namespace dapple::transport
