#include "dapl/core/endpoint/state_machine.hpp"

namespace dapple {
namespace {

using Step = std::optional<Transition>;

Transition to(DAT_EP_STATE next, Action action = Action::none) { return {kOk, next, action}; }
Transition ended(DAT_EVENT_NUMBER event) { return {kOk, DAT_EP_STATE_DISCONNECTED, Action::end, event}; }
Transition ended_silently() { return to(DAT_EP_STATE_DISCONNECTED, Action::end); }

Step from_unconnected(Input input) {
  switch (input) {
    case Input::connect:
      return to(DAT_EP_STATE_ACTIVE_CONNECTION_PENDING, Action::start);
    case Input::accept:
      return to(DAT_EP_STATE_COMPLETION_PENDING, Action::start);
    case Input::exchange:
      return to(DAT_EP_STATE_CONNECTED, Action::start_and_open);
    case Input::reserve:
      return to(DAT_EP_STATE_RESERVED);
    case Input::reset:
      return to(DAT_EP_STATE_UNCONNECTED);
    case Input::free:
      return ended_silently();
    default:
      return std::nullopt;
  }
}

// An RSP or a request holds the endpoint.
Step from_held(DAT_EP_STATE state, Input input) {
  if (input == Input::release) return to(DAT_EP_STATE_UNCONNECTED);
  if (state == DAT_EP_STATE_RESERVED) {
    return input == Input::requested ? Step(to(DAT_EP_STATE_PASSIVE_CONNECTION_PENDING)) : std::nullopt;
  }
  return input == Input::accept_own ? Step(to(DAT_EP_STATE_COMPLETION_PENDING, Action::start)) : std::nullopt;
}

Step from_setting_up(bool active, Input input) {
  const auto failed = [&](DAT_EVENT_NUMBER event) {
    return ended(active ? event : DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
  };
  switch (input) {
    case Input::established:
      return Transition{kOk, DAT_EP_STATE_CONNECTED, Action::open, DAT_CONNECTION_EVENT_ESTABLISHED};
    case Input::rejected:
      return failed(DAT_CONNECTION_EVENT_PEER_REJECTED);
    case Input::unreachable:
      return failed(DAT_CONNECTION_EVENT_UNREACHABLE);
    case Input::timed_out:
      return failed(DAT_CONNECTION_EVENT_TIMED_OUT);
    case Input::refused:
    case Input::closed:
    case Input::broken:
      return failed(DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
    case Input::disconnect_gracefully:
    case Input::disconnect_abruptly:
      return ended(DAT_CONNECTION_EVENT_DISCONNECTED);
    case Input::free:
      return ended_silently();
    default:
      return std::nullopt;
  }
}

Step from_connected(bool draining, Input input) {
  switch (input) {
    case Input::exchange:
      return draining ? std::nullopt : Step(to(DAT_EP_STATE_CONNECTED));
    case Input::disconnect_gracefully:
      return to(DAT_EP_STATE_DISCONNECT_PENDING, draining ? Action::none : Action::drain);
    case Input::drained:
      return draining ? Step(ended(DAT_CONNECTION_EVENT_DISCONNECTED)) : std::nullopt;
    case Input::disconnect_abruptly:
    case Input::closed:
      return ended(DAT_CONNECTION_EVENT_DISCONNECTED);
    // A link's last report always ends the connection, whatever it is called.
    case Input::rejected:
    case Input::refused:
    case Input::unreachable:
    case Input::broken:
      return ended(DAT_CONNECTION_EVENT_BROKEN);
    case Input::free:
      return ended_silently();
    default:
      return std::nullopt;
  }
}

Step from_disconnected(Input input) {
  switch (input) {
    case Input::disconnect_gracefully:
    case Input::disconnect_abruptly:
    case Input::free:
      return to(DAT_EP_STATE_DISCONNECTED);
    case Input::reset:
      return to(DAT_EP_STATE_UNCONNECTED, Action::renew);
    default:
      return std::nullopt;
  }
}

Step from(DAT_EP_STATE state, Input input) {
  switch (state) {
    case DAT_EP_STATE_UNCONNECTED:
      return from_unconnected(input);
    case DAT_EP_STATE_ACTIVE_CONNECTION_PENDING:
      return from_setting_up(true, input);
    case DAT_EP_STATE_COMPLETION_PENDING:
      return from_setting_up(false, input);
    case DAT_EP_STATE_CONNECTED:
      return from_connected(false, input);
    case DAT_EP_STATE_DISCONNECT_PENDING:
      return from_connected(true, input);
    case DAT_EP_STATE_DISCONNECTED:
      return from_disconnected(input);
    default:
      return from_held(state, input);
  }
}

}  // namespace

Transition step(DAT_EP_STATE state, Input input) {
  return from(state, input).value_or(Transition{input <= Input::free ? wrong_state(state) : kOk, state});
}

Status wrong_state(DAT_EP_STATE state) {
  switch (state) {
    case DAT_EP_STATE_UNCONNECTED:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_UNCONNECTED};
    case DAT_EP_STATE_RESERVED:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_RESERVED};
    case DAT_EP_STATE_PASSIVE_CONNECTION_PENDING:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_PASSCONNPENDING};
    case DAT_EP_STATE_ACTIVE_CONNECTION_PENDING:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_ACTCONNPENDING};
    case DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_TENTCONNPENDING};
    case DAT_EP_STATE_COMPLETION_PENDING:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_COMPLPENDING};
    case DAT_EP_STATE_CONNECTED:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_CONNECTED};
    case DAT_EP_STATE_DISCONNECT_PENDING:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_DISCPENDING};
    default:
      return {DAT_INVALID_STATE, DAT_INVALID_STATE_EP_DISCONNECTED};
  }
}

}  // namespace dapple
