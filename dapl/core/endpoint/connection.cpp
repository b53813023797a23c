#include "dapl/core/endpoint/connection.hpp"

#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// The delay doubles each time, so the tries span about 0.3 s.
constexpr os::Microseconds kFirstRetry = 5 * os::kMillisecond;
constexpr os::Microseconds kLastRetry = 160 * os::kMillisecond;

constexpr const char* kNobodyListens = "nobody listens there";
constexpr const char* kCallerLeft = "the other side has given up";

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

Connection::Connection(Adapter& adapter, Observer observer)
    : adapter_(adapter),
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
  if (timeout != DAT_TIMEOUT_INFINITE) deadline_.start(adapter_.loop(), timeout);
  return kOk;
}

Status Connection::connect() {
  os::log(os::Topic::connections, "%s: connecting to %s, qualifier %llu", adapter_.name(),
          service_.address.text().chars,
          static_cast<unsigned long long>(service_.qualifier.value_or(service_.address.port())));
  transport::Link* link = nullptr;
  DAPPLE_TRY(transport::connect(adapter_.device(), *pair_, service_, data_.view(), link));
  adopt(link);
  return kOk;
}

bool Connection::answer(const Caller& caller, transport::QueuePair& pair, transport::PrivateData data) {
  service_ = {caller.address, caller.qualifier};
  adopt(caller.link);
  const Status status = link_ != nullptr ? transport::accept(*link_, pair, data) : DAT_INVALID_STATE;
  if (status.ok()) deadline_.start(adapter_.loop(), adapter_.accept_timeout());
  // Any other failure has been explained.
  if (status.is(DAT_INVALID_STATE)) explain_failure(kCallerLeft);
  return status.ok();
}

void Connection::adopt(transport::Link* link) {
  link_ = link;
  if (link != nullptr) link->report = Callback<const transport::LinkReport&>::to<&Connection::on_report>(this);
}

void Connection::end_later(Input ending, os::Microseconds delay) {
  if (at_deadline_ != Input::timed_out) return;
  at_deadline_ = ending;
  setting_up_ = false;
  deadline_.start(adapter_.loop(), delay);
}

bool Connection::disconnect() {
  setting_up_ = false;
  retry_.stop();
  deadline_.stop();
  retry_delay_ = 2 * kLastRetry;
  return link_ != nullptr && transport::disconnect(*link_);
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
    retry_.start(adapter_.loop(), retry_delay_);
    retry_delay_ *= 2;
    return;
  }
  if (at_deadline_ == Input::timed_out) deadline_.stop();
  if (report.change == transport::LinkChange::established || report.change == transport::LinkChange::rejected) {
    data_.assign(report.data);
  } else if (report.cause != nullptr) {
    explain_failure(report.cause, report.error);
  } else if (report.change == transport::LinkChange::absent) {
    explain_failure(kNobodyListens);
  } else {
    explain_failure(pair_ != nullptr
                        ? "the other side refused the request or has gone; a listener whose EVD is full refuses"
                        : kCallerLeft);
  }
  setting_up_ = false;
  observer_(input_for(report.change), report);
}

void Connection::explain_failure(const char* cause, int error) const {
  if (!setting_up_) return;
  os::log_error("%s: cannot %s %s, qualifier %llu: %s%s%s", adapter_.name(),
                pair_ != nullptr ? "connect to" : "complete the connection from", service_.address.text().chars,
                static_cast<unsigned long long>(service_.qualifier.value_or(service_.address.port())), cause,
                error != 0 ? ": " : "", error != 0 ? os::describe(error) : "");
}

void Connection::on_retry() {
  if (connect().ok()) return;
  explain_failure("nobody listened at first, and there were no resources to try again");
  observer_(Input::refused, {transport::LinkChange::refused});
}

void Connection::on_deadline() {
  // Between tries, what is known is that nobody listens.
  const bool absent = retry_.listed();
  explain_failure(absent             ? kNobodyListens
                  : pair_ != nullptr ? "no answer came before the timeout"
                                     : "the other side did not confirm it in time; is that process stopped?");
  observer_(absent ? Input::refused : at_deadline_, {transport::LinkChange::refused});
}

}  // namespace dapple
