#pragma once

#include <functional>

#include "dtest/acceptance/channel.hpp"
#include "dtest/acceptance/messages.hpp"
#include "dtest/acceptance/threads.hpp"

namespace dapple::tools::acceptance {

// The connection over which a client orders a test. Each end sends at most two messages.
class Control {
 public:
  // Its waits end at the alarm.
  Control(const Adapter& adapter, const Alarm& alarm, Seconds timeout);

  Channel& channel() { return channel_; }
  void set_timeout(Seconds timeout) { patience_.set_timeout(timeout); }

  // `write` fills the message in. The completion is left alone, because the peer's next step shows that it arrived.
  void say(const std::function<void(Bytes)>& write);
  Bytes hear(const char* what);

 private:
  static constexpr std::size_t kMessages = 2;

  Segment slot(std::size_t index) const { return channel_.memory().part(index * kControlSize, kControlSize); }

  Patience patience_;
  Channel channel_;
  std::size_t heard_ = 0;
  std::size_t said_ = 0;
};

}  // namespace dapple::tools::acceptance
