#include "dapl/core/endpoint/connection.hpp"

#include "dapl/core/api/ia.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// The delay doubles each time, so the tries span about 0.3 s.
constexpr os::Microseconds kFirstRetry = 5 * os::kMillisecond;
constexpr os::Microseconds kLastRetry = 160 * os::kMillisecond;

Input input_for(transport::LinkChange change) {
  switch (change) {
    case transport::LinkChange::established:
      return Input::established;
    case transport::LinkChange::rejected:
      return Input::rejected;
    case transport::LinkChange::unreachable:
      return Input::unreachable;
    case transport::LinkChange::closed:
      return Input::closed;
    case transport::LinkChange::broken:
      return Input::broken;
    default:
      return Input::refused;
  }
}

}  // namespace

Connection::Connection(Ia& ia, Observer observer)
    : ia_(ia),
      observer_(observer),
      retry_delay_(kFirstRetry),
      retry_(Callback<>::to<&Connection::on_retry>(this)),
      deadline_(Callback<>::to<&Connection::on_deadline>(this)) {}

Status Connection::dial(transport::QueuePair& pair, const transport::Service& service, transport::PrivateData data,
                        DAT_TIMEOUT timeout) {
  pair_ = &pair;
  service_ = service;
  data_.assign(data);
  DAPPLE_TRY(connect());
  if (timeout != DAT_TIMEOUT_INFINITE) deadline_.start(ia_.loop(), timeout);
  return kOk;
}

Status Connection::connect() {
  os::log(os::Topic::connections, "%s: connecting to %s, qualifier %llu", ia_.name(), service_.address.text().chars,
          static_cast<unsigned long long>(service_.qualifier.value_or(service_.address.port())));
  transport::Link* link = nullptr;
  DAPPLE_TRY(transport::connect(ia_.device(), *pair_, service_, data_.view(), link));
  adopt(link);
  return kOk;
}

bool Connection::answer(transport::Link* link, transport::QueuePair& pair, transport::PrivateData data) {
  adopt(link);
  return link != nullptr && transport::accept(*link, pair, data).ok();
}

void Connection::adopt(transport::Link* link) {
  link_ = link;
  if (link != nullptr) link->report = Callback<const transport::LinkReport&>::to<&Connection::on_report>(this);
}

void Connection::end_later(Input ending, os::Microseconds delay) {
  if (at_deadline_ != Input::timed_out) return;
  at_deadline_ = ending;
  deadline_.start(ia_.loop(), delay);
}

void Connection::close() {
  retry_.stop();
  deadline_.stop();
  close_link();
}

void Connection::close_link() {
  if (link_ != nullptr) transport::close(std::exchange(link_, nullptr));
}

void Connection::on_report(const transport::LinkReport& report) {
  if (report.change == transport::LinkChange::absent && retry_delay_ <= kLastRetry) {
    close_link();
    retry_.start(ia_.loop(), retry_delay_);
    retry_delay_ *= 2;
    return;
  }
  if (at_deadline_ == Input::timed_out) deadline_.stop();
  if (report.change == transport::LinkChange::established || report.change == transport::LinkChange::rejected) {
    data_.assign(report.data);
  }
  observer_(input_for(report.change), report);
}

void Connection::on_retry() {
  if (connect().failed()) observer_(Input::refused, {transport::LinkChange::refused});
}

void Connection::on_deadline() {
  // Between tries, what is known is that nobody listens.
  observer_(retry_.listed() ? Input::refused : at_deadline_, {transport::LinkChange::refused});
}

}  // namespace dapple
