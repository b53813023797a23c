// A client that sends a dapltest server on this host whatever it is told to, and prints the refusal that it gets.
//
//   stranger ADAPTER [MESSAGE]...
//
// A message is "SIZE OFFSET=VALUE...": so many zero bytes, with those 32-bit numbers among them.
#include <endian.h>

#include <cstdio>
#include <cstring>

#include "dtest/acceptance/channel.hpp"
#include "dtest/acceptance/messages.hpp"
#include "dtest/acceptance/threads.hpp"
#include "dtest/common/command_line.hpp"

namespace dapple::tools::acceptance {
namespace {

constexpr std::size_t kSlotSize = 2 * kControlSize;
constexpr Seconds kTimeout = 60;

Segment compose(const Segment& slot, const std::string& description) {
  const std::vector<std::string> words = split(description, ' ');
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::vector<std::string> field = split(words[i], '=');
    const std::uint32_t value = htole32(static_cast<std::uint32_t>(std::stoul(field.at(1))));
    std::memcpy(&slot.bytes[std::stoul(field[0])], &value, sizeof value);
  }
  return {slot.bytes.first(std::stoul(words.at(0))), slot.context};
}

int stranger(const std::vector<std::string>& words) {
  CallLog log;
  const Adapter adapter(log, {words.at(0)});
  const Alarm alarm;
  Patience patience(alarm, kTimeout);
  Channel channel(adapter, patience, words.size() * kSlotSize, {.depth = 4}, Waiting::block);
  const Segment reply = channel.memory().first(kControlSize);
  channel.link().post_receive(reply);
  channel.establish({adapter.address(), Options().qualifier}, kTimeout);
  std::puts("connected");
  for (std::size_t i = 1; i < words.size(); ++i) {
    channel.link().send(compose(channel.memory().part(i * kSlotSize, kSlotSize), words[i]));
  }
  channel.link().await_message(kControlSize);
  std::printf("refusal: %s\n", read_reply(reply.bytes).failure.c_str());
  return 0;
}

}  // namespace
}  // namespace dapple::tools::acceptance

int main(int argc, char** argv) {
  return dapple::tools::run_program("stranger", argc, argv, dapple::tools::acceptance::stranger);
}
