#include "dapl/core/api/async_stream.hpp"

#include <cstring>

#include "dapl/core/events/evd.hpp"
#include "dat/os/base/lock.hpp"

namespace dapple {
namespace {

constinit os::SpinLock streams_lock;
constinit os::List<AsyncStream> streams;

}  // namespace

void AsyncStream::open(const char* adapter, Evd& own) {
  const os::Guard guard(streams_lock);
  adapter_ = adapter;
  evd_ = &own;
  streams.push_back(*this);
}

Status AsyncStream::borrow(const char* adapter, DAT_EVD_HANDLE supplied) {
  const os::Guard guard(streams_lock);
  if (supplied == DAT_EVD_ASYNC_EXISTS) {
    for (const AsyncStream& other : streams) {
      if (evd_ == nullptr && std::strcmp(other.adapter_, adapter) == 0) evd_ = other.evd_;
    }
  } else {
    Evd* evd = Object::find<Evd>(supplied);
    if (evd == nullptr || !evd->is_ours(Evd::kType) || !evd->takes(DAT_EVD_ASYNC_FLAG)) {
      return {DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_ASYNC};
    }
    evd_ = evd;
  }
  adapter_ = adapter;
  streams.push_back(*this);
  return kOk;
}

void AsyncStream::close() {
  const os::Guard guard(streams_lock);
  evd_ = nullptr;
  unlist();
}

DAT_EVD_HANDLE AsyncStream::handle() const {
  const os::Guard guard(streams_lock);
  return evd_ != nullptr ? evd_ : DAT_EVD_OUT_OF_SCOPE;
}

void AsyncStream::post(DAT_EVENT_NUMBER number, DAT_HANDLE subject, DAT_COUNT reason) const {
  DAT_EVENT event{};
  event.event_number = number;
  event.event_data.asynch_error_event_data = {subject, reason};
  const os::Guard guard(streams_lock);
  if (evd_ != nullptr) evd_->post_async(event);
}

bool AsyncStream::any_feeds(const Evd& evd) {
  const os::Guard guard(streams_lock);
  for (const AsyncStream& stream : streams) {
    if (stream.evd_ == &evd) return true;
  }
  return false;
}

void AsyncStream::stop_feeding(const Evd& evd) {
  const os::Guard guard(streams_lock);
  for (AsyncStream& stream : streams) {
    if (stream.evd_ == &evd) stream.evd_ = nullptr;
  }
}

void AsyncStream::forget_all() {
  streams_lock.unlock();
  new (&streams) os::List<AsyncStream>;
}

}  // namespace dapple
