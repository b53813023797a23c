// The seam to a transport's data path, modelled on a reliable-connection verbs device. Each provider library links
// one definition of everything declared here, and link-time optimisation inlines it into the core.
//
// The core checks handles, states, counts and flags, keeps the cookies, and flushes what a connection leaves
// unfinished. The transport moves bytes and checks keys. Unless a function says otherwise, it is called with the
// control lock held, and a failed call changes nothing. Callbacks are made with the control lock held.
#pragma once

#include <dat2/udat.h>

#include <cstdint>
#include <span>

#include "dapl/transport/callback.hpp"
#include "dapl/transport/status.hpp"
#include "dapl/transport/workers.hpp"

namespace dapple::transport {

struct Device;
struct Domain;
struct Region;
struct Window;
struct CompletionQueue;
struct SharedQueue;
struct QueuePair;
struct Route;  // Where a datagram goes.

// Memory

Status create_domain(Device& device, Domain*& domain);
void destroy(Domain* domain);

struct Keys {
  DAT_LMR_CONTEXT local;
  DAT_RMR_CONTEXT remote;
};

// `rights` are DAT_MEM_PRIV_FLAGS, with DAT_IB_MEM_PRIV_REMOTE_ATOMIC. Memory that is not mapped is a bad argument 3.
Status register_region(Domain& domain, void* address, std::uint64_t length, std::uint32_t rights, Region*& region,
                       Keys& keys);
// Called without the control lock, possibly from a memory hook on a thread that is inside any other DAT call, except
// in the transport's own code: it takes no lock that is ever held across a call into libc's heap or verbs, and makes
// no process-heap call. When it returns the keys are dead and no access is in flight. Work may still name the keys.
Status deregister(Region* region);
// Kills the keys that deregister() has left alive, which it does only if the user has asked for that.
void finish_deregistering(Domain& domain);

// A window of scope DAT_RMR_SCOPE_PZ may be bound again and again. One of scope DAT_RMR_SCOPE_EP is bound once, serves
// only that queue pair's peer, who may invalidate it, and is destroyed before the queue pair.
Status create_window(Domain& domain, DAT_RMR_SCOPE scope, Window*& window);
// Its key is dead on return.
void destroy(Window* window);

// Completions

// This is ibv_wc, so that a verbs driver fills it in place. Only `id`, `status` and `queue_pair` count in a failed
// completion, and of a successful request only `id`, `status` and `flags`, which is zero.
struct Completion {
  static constexpr std::uint32_t kWithImmediate = 1U << 1;
  static constexpr std::uint32_t kWithInvalidate = 1U << 3;
  static constexpr std::uint32_t kReceivedWrite = 129;

  std::uint64_t id;
  std::uint32_t status;  // Zero for success, else the transport's own code.
  std::uint32_t opcode;  // With kWithImmediate: kReceivedWrite if it came by an RDMA write.
  std::uint32_t unused1;
  std::uint32_t length;
  std::uint32_t immediate;   // Or the invalidated key.
  std::uint32_t queue_pair;  // Its number; needed only for a buffer from a shared queue.
  std::uint32_t unused2;
  std::uint32_t flags;
  std::uint64_t unused3;
};

struct Failure {
  DAT_DTO_COMPLETION_STATUS status;
  const char* cause;
};
// Any thread.
Failure explain(std::uint32_t completion_status);

// `overrun` tells that the queue lost completions. A transport that cannot lose any never calls it.
Status create_completion_queue(Device& device, int entries, Callback<> overrun, CompletionQueue*& queue);
// These calls on one completion queue are serialised by its EVD's spin lock, and may lack the control lock.
// Growing keeps the contents.
Status grow(CompletionQueue& queue, int entries);
// Returns how many it stored. Fewer than `room` means that there are no more, counting every message that has arrived
// and every request that the peer has finished. Each work queue's completions come in order, unless
// Capabilities::overtakes_reads.
int poll(CompletionQueue& queue, Completion* completions, int room);
// Must follow a poll whose result was negative, and so stored nothing.
void on_failed_poll(CompletionQueue& queue, int result);
// Makes descriptor() readable, once, at the next completion that a poll made after this call would not find, with no
// further call by this process. With `solicited_only`, only at a solicited receive or a failure. Extra wake-ups
// are harmless unless `solicited_only`.
void arm(CompletionQueue& queue, bool solicited_only);
// Makes the descriptor unreadable again, without blocking. Returns whether it was readable.
bool acknowledge(CompletionQueue& queue);
int descriptor(const CompletionQueue& queue);
void destroy(CompletionQueue* queue);

// These two are called with no lock, so they may yield the CPU. They get no queue: it may be going away.
// A dequeue found nothing, as did the `polls` - 1 before it on that EVD.
void idle(std::uint64_t polls);
// A wait has polled `polls` times in vain. Returns whether to poll again instead of going to sleep.
bool linger(std::uint32_t polls);

// Work queues

// Never a segment of length zero. The core has checked the count against the queue's shape.
using Segments = std::span<const DAT_LMR_TRIPLET>;

// `low` tells that fewer buffers than the limit are left, and clears the limit.
Status create_shared_queue(Domain& domain, int depth, int segments, Callback<> low, SharedQueue*& queue);
// These three are serialised by the SRQ's spin lock; a post lacks the control lock. A limit of 0 is none.
Status grow(SharedQueue& queue, int depth);
Status set_limit(SharedQueue& queue, int limit);
Status post_receive(SharedQueue& queue, std::uint64_t id, Segments segments);
void destroy(SharedQueue* queue);

struct QueuePairShape {
  bool datagram;
  // A queue is null if nothing will be posted in that direction.
  CompletionQueue* request_completions;
  CompletionQueue* receive_completions;
  SharedQueue* shared_receives;
  // At least 1. The core never has more outstanding. A request is outstanding until its completion, or a later
  // request's, has been polled.
  int request_depth;
  int receive_depth;
  int request_segments;
  int receive_segments;
  int reads_in;
  int reads_out;
};

struct PairEvent {
  enum Kind { kFailed, kStopped };

  Kind kind;
  const char* cause = nullptr;  // Of a failure, which may show in no completion.
};

// A queue pair serves one connection.
Status create_queue_pair(Domain& domain, const QueuePairShape& shape, Callback<PairEvent> observer, QueuePair*& pair);
// Unique among the device's queue pairs.
std::uint32_t number(const QueuePair& pair);
// Ends all transfers: work that has finished still gives its completion, and all other work soon completes as flushed,
// signalled or not. A failed completion stops the pair in the same way.
void stop(QueuePair& pair);
// After stop(): whether each buffer that the pair took from a shared queue has its completion. If not, kStopped
// follows.
bool has_stopped(const QueuePair& pair);
// For a pair that no link has had.
void destroy(QueuePair* pair);
// Destroys any pair, and its observer hears no more. Returns true if that is done; otherwise `destroyed` follows. From
// then on no consumer's memory is touched for the pair. Completions not yet polled may stay or go.
[[nodiscard]] bool retire(QueuePair* pair, Workers& workers, Callback<> destroyed);
void destroy(Route* route);

enum class Opcode : std::uint8_t {
  send,
  send_invalidate,
  write,
  write_immediate,
  read,
  fetch_add,
  compare_swap,
  send_datagram,
};

// The local keys of an unfenced send or write of at most this many bytes are not looked at.
inline constexpr std::uint32_t kInlineBytes = 64;

struct Request {
  static constexpr std::uint32_t kFence = 1;      // Waits for earlier reads and atomics.
  static constexpr std::uint32_t kSignalled = 2;  // Without it only a failure gives a completion.
  static constexpr std::uint32_t kSolicited = 4;

  Opcode opcode;
  std::uint32_t flags = 0;
  std::uint64_t id = 0;
  Segments segments = {};
  std::uint32_t length = 0;  // Of all segments. The remote key of a transfer of no bytes is not checked.
  std::uint64_t remote_address = 0;
  std::uint32_t remote_key = 0;  // Also the key to invalidate, and a datagram's queue pair number.
  std::uint32_t immediate = 0;
  std::uint64_t operand = 0;  // To add, or to compare with.
  std::uint64_t swap = 0;
  Route* route = nullptr;
};

struct Binding {
  Region* region;  // In an unbind, of length zero, the region that was bound.
  std::uint64_t address;
  std::uint32_t length;
  std::uint32_t rights;
};

// Some devices refuse a post to a pair that has stopped, where others flush it. The post may still complete as flushed.
inline constexpr Status kPairHasStopped{DAT_INVALID_STATE, DAT_INVALID_STATE_EP_DISCONNECTED};

// Posts lack the control lock. Those of one direction of a pair are serialised by a spin lock; the two directions and
// the polls run concurrently. Receives are posted from just before connect() or accept(), requests once established.
Status post_receive(QueuePair& pair, std::uint64_t id, Segments segments);
Status post_request(QueuePair& pair, const Request& request);
// A signalled request that kills the window's previous key and gives it the new `key`. It may take effect at once.
Status post_bind(QueuePair& pair, std::uint64_t id, Window& window, const Binding& binding, DAT_RMR_CONTEXT& key);

}  // namespace dapple::transport
