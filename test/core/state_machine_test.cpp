// Feeds the connection state machine every order of inputs, beside a model of what its actions do to an endpoint.
#include "dapl/core/endpoint/state_machine.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

namespace dapple {
namespace {

constexpr int kDepth = 6;
constexpr int kInputs = static_cast<int>(Input::drained) + 1;

bool is_one_of(auto value, auto... choices) { return ((value == choices) || ...); }

// What an endpoint holds, and what its consumer has seen since the last reset.
struct World {
  DAT_EP_STATE state = DAT_EP_STATE_UNCONNECTED;
  bool has_pair = true;
  bool linked = false;
  bool active = false;
  bool datagram = false;
  bool requests_open = false;
  bool draining = false;
  bool saw_established = false;
  bool saw_end = false;
  bool freed = false;

  auto operator<=>(const World&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the generated code.
};

// These return the rule that is broken, or null.

const char* check_event(const World& world, Input input, DAT_EVENT_NUMBER event) {
  if (!world.linked || world.saw_end) return "an event needs a connection that has not ended";
  if (input == Input::free) return "a free gives no event";
  const bool up = world.saw_established || world.datagram;
  switch (event) {
    case DAT_CONNECTION_EVENT_ESTABLISHED:
      return !up && input == Input::established ? nullptr : "ESTABLISHED comes once, from the transport";
    case DAT_CONNECTION_EVENT_BROKEN:
      return up && input > Input::free ? nullptr : "BROKEN follows ESTABLISHED, and no call causes it";
    case DAT_CONNECTION_EVENT_DISCONNECTED:
      return is_one_of(input, Input::disconnect_gracefully, Input::disconnect_abruptly) ||
                     (up && is_one_of(input, Input::closed, Input::drained))
                 ? nullptr
                 : "DISCONNECTED needs a disconnect on either side";
    case DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR:
      return !up && !world.active ? nullptr : "only an unfinished accept can fail to complete";
    case DAT_CONNECTION_EVENT_PEER_REJECTED:
      return !up && world.active && input == Input::rejected ? nullptr : "PEER_REJECTED needs the peer's reject";
    case DAT_CONNECTION_EVENT_TIMED_OUT:
      return !up && world.active && input == Input::timed_out ? nullptr : "TIMED_OUT needs the time limit";
    case DAT_CONNECTION_EVENT_UNREACHABLE:
      return !up && world.active && input == Input::unreachable ? nullptr : "UNREACHABLE needs the transport's word";
    default:
      return !up && world.active && event == DAT_CONNECTION_EVENT_NON_PEER_REJECTED ? nullptr
                                                                                    : "an event is out of place";
  }
}

const char* perform(World& world, Input input, const Transition& transition) {
  const Action action = transition.action;
  if (is_one_of(action, Action::start, Action::start_and_open)) {
    if (world.linked || !world.has_pair) return "a connection starts once, on a fresh queue pair";
    world.linked = true;
    world.active = input == Input::connect;
    world.datagram = input == Input::exchange;
  }
  if (is_one_of(action, Action::open, Action::start_and_open)) {
    if (!world.linked || world.requests_open || world.draining) return "requests open once, on a link";
    world.requests_open = true;
  }
  if (action == Action::drain) {
    if (!world.requests_open) return "only an open queue drains";
    world.requests_open = false;
    world.draining = true;
  }
  if (action == Action::end) {
    if (!world.has_pair) return "a connection ends once, so that nothing is flushed twice";
    if (input != Input::free && !transition.event) return "the consumer hears of every end but a free";
    if (input == Input::disconnect_gracefully && world.requests_open)
      return "a graceful disconnect lets requests finish";
    if (input == Input::drained && !world.draining) return "an empty queue alone ends nothing";
    world.has_pair = world.linked = world.requests_open = world.draining = false;
  }
  if (action == Action::renew) {
    if (world.has_pair) return "only a destroyed queue pair is renewed";
    world = {};
  }
  return nullptr;
}

const char* check_result(const World& before, const World& world, Input input, bool allowed) {
  if ((world.state == DAT_EP_STATE_CONNECTED) != world.requests_open) return "requests are open just when CONNECTED";
  if ((world.state == DAT_EP_STATE_DISCONNECT_PENDING) != world.draining) return "DISCONNECT_PENDING means draining";
  if ((world.state == DAT_EP_STATE_DISCONNECTED) == world.has_pair) return "DISCONNECTED means flushed";
  const bool last_word = is_one_of(input, Input::rejected, Input::refused, Input::unreachable, Input::closed,
                                   Input::broken, Input::disconnect_abruptly, Input::free);
  if (last_word && world.linked) return "no link outlives its last report, an abrupt disconnect or a free";
  if (input == Input::timed_out && before.linked && world.linked != (before.requests_open || before.draining)) {
    return "the time limit ends a set-up, and nothing else";
  }
  if (input == Input::drained && world.draining) return "a drained queue ends a graceful disconnect";
  if (allowed && is_one_of(input, Input::connect, Input::accept, Input::accept_own) &&
      (before.linked || !world.linked)) {
    return "a connect or accept that succeeds is the only one";
  }
  return nullptr;
}

const char* advance(World& world, Input input) {
  const World before = world;
  const Transition transition = step(world.state, input);
  if (transition.status.failed()) {
    if (input > Input::free) return "the transport is never refused";
    if (!transition.status.is(DAT_INVALID_STATE)) return "a refusal is DAT_INVALID_STATE";
    if (transition.next != world.state || transition.action != Action::none || transition.event) {
      return "a refusal changes nothing";
    }
  }
  if (transition.event) {
    if (const char* broken = check_event(world, input, *transition.event)) return broken;
    (*transition.event == DAT_CONNECTION_EVENT_ESTABLISHED ? world.saw_established : world.saw_end) = true;
    if (world.saw_end != (transition.action == Action::end)) return "every event but ESTABLISHED ends the connection";
  }
  if (const char* broken = perform(world, input, transition)) return broken;
  world.state = transition.next;
  world.freed = input == Input::free && transition.status.ok();
  return check_result(before, world, input, transition.status.ok());
}

std::vector<World> beginnings() { return {World{}, World{.state = DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING}}; }

// Returns how many sequences it tried; on a failure `path` is the sequence.
std::uint64_t explore(const World& world, std::vector<int>& path, const char*& broken) {
  if (path.size() == kDepth || world.freed) return 1;
  std::uint64_t sequences = 0;
  for (int input = 0; input < kInputs && broken == nullptr; ++input) {
    World next = world;
    path.push_back(input);
    broken = advance(next, static_cast<Input>(input));
    if (broken == nullptr) sequences += explore(next, path, broken);
    if (broken == nullptr) path.pop_back();
  }
  return sequences;
}

TEST(StateMachine, EveryOrderOfSixInputsKeepsTheRules) {
  for (const World& beginning : beginnings()) {
    std::vector<int> path;
    const char* broken = nullptr;
    const std::uint64_t sequences = explore(beginning, path, broken);
    ASSERT_EQ(broken, nullptr) << broken << ", after the inputs " << testing::PrintToString(path);
    EXPECT_GT(sequences, 30'000'000U);
  }
}

// The machine has no memory but its state, so once no new world appears, longer orders hold nothing new.
TEST(StateMachine, LongerOrdersReachNothingNew) {
  const std::vector<World> first = beginnings();
  std::set<World> seen(first.begin(), first.end());
  int depth = 0;
  for (std::vector<World> frontier = first; !frontier.empty(); ++depth) {
    for (const World& world : std::exchange(frontier, {})) {
      for (int input = 0; input < kInputs && !world.freed; ++input) {
        World next = world;
        const char* broken = advance(next, static_cast<Input>(input));
        ASSERT_EQ(broken, nullptr) << broken;
        if (seen.insert(next).second) frontier.push_back(next);
      }
    }
  }
  EXPECT_LE(depth, kDepth);
  std::set<DAT_EP_STATE> states;
  for (const World& world : seen) states.insert(world.state);
  EXPECT_EQ(states.size(), 9U);
}

}  // namespace
}  // namespace dapple
