#include "dapl/shm/engine/completion_queue.hpp"

#include "dapl/shm/engine/pacing.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

void describe(const Work& work, Completion& completion) {
  completion.id = work.id;
  completion.status = static_cast<std::uint32_t>(work.outcome);
  completion.queue_pair = work.pair;
  completion.length = work.header.length;
  completion.flags = 0;
  if (!work.is_receive || (work.header.flags & (Header::kImmediate | Header::kInvalidate)) == 0) return;
  const bool immediate = (work.header.flags & Header::kImmediate) != 0;
  completion.flags = immediate ? Completion::kWithImmediate : Completion::kWithInvalidate;
  completion.immediate = immediate ? work.header.immediate : work.header.key;
  completion.opcode = work.header.kind == Kind::write ? Completion::kReceivedWrite : 0;
}

}  // namespace

void CompletionQueue::notify(const Work& work) {
  const bool solicited = work.is_receive && (work.header.flags & Header::kSolicited) != 0;
  if (armed == Armed::solicited && !solicited && work.outcome == Outcome::success) return;
  disarm();
  if (!std::exchange(raised, true)) signal.raise();
}

void CompletionQueue::disarm() {
  if (std::exchange(armed, Armed::no) != Armed::no) engine().on_disarmed();
}

void CompletionQueue::move_to(Engine& engine) {
  if (armed != Armed::no) this->engine().on_disarmed();
  settle(engine);
  if (armed != Armed::no) engine.on_armed();
}

Failure explain(std::uint32_t completion_status) {
  switch (static_cast<Outcome>(completion_status)) {
    case Outcome::flushed:
      return {DAT_DTO_ERR_FLUSHED, "the connection ended first"};
    case Outcome::too_long:
      return {DAT_DTO_ERR_LOCAL_LENGTH, "the message is longer than the receive"};
    case Outcome::local_key:
      return {DAT_DTO_ERR_LOCAL_PROTECTION, "local protection error: a segment's key, bounds or rights are wrong"};
    case Outcome::remote_key:
      return {DAT_DTO_ERR_REMOTE_ACCESS, "remote access error: the remote key, bounds or rights are wrong"};
    case Outcome::remote_too_long:
      return {DAT_DTO_ERR_REMOTE_RESPONDER, "the message is longer than the peer's receive"};
    case Outcome::remote_receive:
      return {DAT_DTO_ERR_REMOTE_RESPONDER, "the key, bounds or rights of the peer's receive are wrong"};
    case Outcome::invalidation:
      return {DAT_DTO_ERR_REMOTE_ACCESS, "the key to invalidate is not that of a window bound on this connection"};
    case Outcome::peer_failed:
      return {DAT_DTO_ERR_TRANSPORT, "the peer's endpoint has failed"};
    default:
      return {DAT_DTO_ERR_BAD_RESPONSE, "the connection's shared memory is corrupt"};
  }
}

Status grow(CompletionQueue& /*queue*/, int /*entries*/) { return kOk; }

int poll(CompletionQueue& queue, Completion* completions, int room) {
  const os::Guard guard(queue);
  queue.engine().poll();
  if (queue.engine().has_paused_write() && !queue.finished.empty()) [[unlikely]] {
    queue.engine().finish_paused_write();
  }
  if (queue.finished.empty()) return 0;
  note_activity();
  int count = 0;
  do {
    Work& work = queue.finished.pop_front();
    describe(work, completions[count++]);
    WorkPool::give_back(work);
  } while (count < room && !queue.finished.empty());
  return count;
}

void on_failed_poll(CompletionQueue& /*queue*/, int /*result*/) {}

void arm(CompletionQueue& queue, bool solicited_only) {
  using Armed = CompletionQueue::Armed;
  const os::Guard guard(queue);
  queue.engine().catch_up();
  const Armed before = std::exchange(queue.armed, solicited_only ? Armed::solicited : Armed::any);
  if (before == Armed::no) queue.engine().on_armed();
}

bool acknowledge(CompletionQueue& queue) {
  const os::Guard guard(queue);
  if (queue.raised) queue.signal.clear();
  return std::exchange(queue.raised, false);
}

int descriptor(const CompletionQueue& queue) { return queue.signal.fd(); }

void destroy(CompletionQueue* queue) {
  {
    const os::Guard guard(*queue);
    queue->disarm();
  }
  os::destroy(queue);
}

}  // namespace dapple::transport
