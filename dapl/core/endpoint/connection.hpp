#pragma once

#include <dat2/udat.h>

#include "dapl/core/endpoint/private_data.hpp"
#include "dapl/core/endpoint/state_machine.hpp"
#include "dapl/transport/connector.hpp"
#include "dapl/transport/event_loop.hpp"

namespace dapple {

class Ia;

// The core's end of a transport's link: it keeps the time limit, tries again while nobody listens, and holds the peer's
// private data after the link has gone. Needs the control lock.
class Connection {
 public:
  using Observer = Callback<Input, const transport::LinkReport&>;

  Connection(Ia& ia, Observer observer);
  ~Connection() { close(); }

  Status dial(transport::QueuePair& pair, const transport::Service& service, transport::PrivateData data,
              DAT_TIMEOUT timeout);
  // Takes over `link`, which is null if the other side has given up.
  void adopt(transport::Link* link);
  // Adopts `link` and accepts its request. Returns whether the reply went out.
  [[nodiscard]] bool answer(transport::Link* link, transport::QueuePair& pair, transport::PrivateData data);
  // Reports `ending` after `delay`, unless the link ends first. Does nothing if such a report is under way.
  void end_later(Input ending, os::Microseconds delay);
  void close();

  // Null unless this side dialled.
  const transport::Service* service() const { return pair_ != nullptr ? &service_ : nullptr; }
  StoredPrivateData& private_data() { return data_; }

 private:
  Status connect();
  void close_link();
  void on_report(const transport::LinkReport& report);
  void on_retry();
  void on_deadline();

  Ia& ia_;
  Observer observer_;
  transport::Link* link_ = nullptr;
  transport::QueuePair* pair_ = nullptr;
  transport::Service service_;
  StoredPrivateData data_;  // Ours until the peer has answered.
  os::Microseconds retry_delay_;
  Input at_deadline_ = Input::timed_out;
  Timer retry_;
  Timer deadline_;
};

}  // namespace dapple
