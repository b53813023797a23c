#include "dtest/common/queue.hpp"

#include <dat2/dat_ib_extensions.h>

namespace dapple::tools {
namespace {

std::string event_text(int number) {
  switch (number) {
    case DAT_CONNECTION_EVENT_PEER_REJECTED:
    case DAT_IB_UD_CONNECTION_REJECT_EVENT:
      return "the server rejected the connection";
    case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
      return "nothing accepts connections there; both ends need the same kind of provider";
    case DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR:
      return "the client gave up before the connection was made";
    case DAT_CONNECTION_EVENT_DISCONNECTED:
      return "the peer disconnected";
    case DAT_CONNECTION_EVENT_BROKEN:
      return "the connection broke";
    case DAT_CONNECTION_EVENT_TIMED_OUT:
      return "the server did not accept in time";
    case DAT_CONNECTION_EVENT_UNREACHABLE:
      return "the server's adapter is unreachable from this one";
    default:
      return format("event 0x%x came", number);
  }
}

std::string status_text(DAT_DTO_COMPLETION_STATUS status) {
  switch (status) {
    case DAT_DTO_ERR_FLUSHED:
      return "the connection ended (DAT_DTO_ERR_FLUSHED)";
    case DAT_DTO_ERR_LOCAL_LENGTH:
      return "the message is too long (DAT_DTO_ERR_LOCAL_LENGTH)";
    case DAT_DTO_ERR_LOCAL_PROTECTION:
      return "the adapter refused local memory (DAT_DTO_ERR_LOCAL_PROTECTION)";
    case DAT_DTO_ERR_REMOTE_ACCESS:
      return "the peer refused access to its memory (DAT_DTO_ERR_REMOTE_ACCESS)";
    case DAT_DTO_ERR_REMOTE_RESPONDER:
      return "the peer could not carry it out (DAT_DTO_ERR_REMOTE_RESPONDER)";
    case DAT_DTO_ERR_TRANSPORT:
      return "the peer does not answer (DAT_DTO_ERR_TRANSPORT)";
    case DAT_DTO_ERR_RECEIVER_NOT_READY:
      return "the peer posted no receive (DAT_DTO_ERR_RECEIVER_NOT_READY)";
    default:
      return format("completion status %d", status);
  }
}

// False if the call found nothing.
bool found(const char* call, DAT_RETURN status) {
  if (status == DAT_SUCCESS) return true;
  const DAT_RETURN type = DAT_GET_TYPE(status);
  if (type != DAT_QUEUE_EMPTY && type != DAT_TIMEOUT_EXPIRED && type != DAT_INTERRUPTED_CALL) fail_call(call, status);
  return false;
}

DAT_TIMEOUT microseconds(Seconds time) { return static_cast<DAT_TIMEOUT>(time * 1e6); }

}  // namespace

Seconds busy_time() {
  cpu_set_t processors;
  const bool alone = sched_getaffinity(0, sizeof processors, &processors) == 0 && CPU_COUNT(&processors) == 1;
  return alone ? 0 : 200e-6;
}

Queue::Queue(const Adapter& adapter, Watchdog& watchdog, DAT_EVD_FLAGS flags, DAT_COUNT length, Waiting waiting)
    : watchdog_(watchdog),
      waiting_(waiting == Waiting::poll_then_block && busy_time() == 0 ? Waiting::block : waiting),
      notifier_(adapter.log(), "dat_cno_free", dat_cno_free),
      queue_(adapter.log(), "dat_evd_free", dat_evd_free) {
  if (waiting == Waiting::cno) {
    notifier_.create("dat_cno_create", [&](DAT_HANDLE* cno) { return dat_cno_create(adapter.ia(), {}, cno); });
  }
  queue_.create("dat_evd_create",
                [&](DAT_HANDLE* queue) { return dat_evd_create(adapter.ia(), length, notifier_.get(), flags, queue); });
}

bool Queue::dequeue(DAT_EVENT& event) const { return found("dat_evd_dequeue", dat_evd_dequeue(handle(), &event)); }

bool Queue::block(Seconds limit, DAT_EVENT& event) const {
  DAT_COUNT more = 0;
  return found("dat_evd_wait", dat_evd_wait(handle(), microseconds(limit), 1, &event, &more));
}

bool Queue::next_within(Seconds limit, DAT_EVENT& event) const {
  const auto ready = [&] { return dequeue(event); };
  if (waiting_ == Waiting::poll) return spin(limit, ready);
  if (waiting_ == Waiting::cno) {
    // A notification can be left over from an event that was taken without waiting.
    for (DAT_EVD_HANDLE hint = DAT_HANDLE_NULL; !ready();) {
      if (!found("dat_cno_wait", dat_cno_wait(notifier_.get(), microseconds(limit), &hint))) return ready();
    }
    return true;
  }
  static const Seconds busy = busy_time();
  return (waiting_ == Waiting::poll_then_block && spin(busy, ready)) || block(limit, event);
}

DAT_EVENT Queue::next(const char* what) const {
  DAT_EVENT event;
  await(watchdog_, what, [&](Seconds limit) { return next_within(limit, event); });
  return event;
}

DAT_EVENT Queue::next_completion(const char* what) const {
  const DAT_EVENT event = next(what);
  expect_success(event, what);
  return event;
}

void expect_event(const DAT_EVENT& event, int number, const char* what) {
  const int actual = event.event_number;
  if (actual != number) throw Failure(format("%s failed: %s", what, event_text(actual).c_str()));
}

void expect_success(const DAT_EVENT& event, const char* what) {
  if (event.event_number != DAT_DTO_COMPLETION_EVENT) expect_event(event, DAT_IB_DTO_EVENT, what);
  const DAT_DTO_COMPLETION_STATUS status = completion(event).status;
  if (status != DAT_DTO_SUCCESS) throw Failure(format("%s failed: %s", what, status_text(status).c_str()));
}

void expect_length(const DAT_EVENT& event, std::size_t length, const char* what) {
  const std::size_t actual = completion(event).transfered_length;
  if (actual != length) throw Failure(format("%s has %zu bytes, not %zu", what, actual, length));
}

}  // namespace dapple::tools
