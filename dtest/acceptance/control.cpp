#include "dtest/acceptance/control.hpp"

namespace dapple::tools::acceptance {

Control::Control(const Adapter& adapter, const Alarm& alarm, Seconds timeout)
    : patience_(alarm, timeout),
      channel_(adapter, patience_, 2 * kMessages * kControlSize, {.depth = 2 * kMessages}, Waiting::block) {
  for (std::size_t i = 0; i < kMessages; ++i) channel_.link().post_receive(slot(i));
}

void Control::say(const std::function<void(Bytes)>& write) {
  const Segment message = slot(kMessages + said_++);
  write(message.bytes);
  channel_.link().send(message);
}

Bytes Control::hear(const char* what) {
  expect_length(channel_.link().await_receive(what), kControlSize, what);
  return slot(heard_++).bytes;
}

}  // namespace dapple::tools::acceptance
