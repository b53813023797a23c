#include "test/support/expect.hpp"

#include "test/support/endpoint.hpp"

namespace dapple::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult has_type(DAT_RETURN_TYPE expected, DAT_RETURN actual, const char* call) {
  const DAT_RETURN wanted = expected == DAT_SUCCESS ? 0 : DAT_CLASS_ERROR | expected;
  if (DAT_GET_TYPE(actual) == DAT_GET_TYPE(wanted) && (actual == 0) == (wanted == 0)) return AssertionSuccess();
  return AssertionFailure() << call << " gave " << result_name(actual) << ", not " << result_name(wanted);
}

void require_type(DAT_RETURN_TYPE expected, DAT_RETURN actual, const char* call, Where where) {
  if (const AssertionResult verdict = has_type(expected, actual, call); !verdict) fail(verdict.message(), where);
}

AssertionResult has_number(int expected, const DAT_EVENT& event) {
  if (static_cast<int>(event.event_number) == expected) return AssertionSuccess();
  return AssertionFailure() << "got " << describe(event) << ", not " << event_name(expected);
}

AssertionResult has_state(DAT_EP_STATE expected, DAT_EP_HANDLE ep) {
  const DAT_EP_STATE actual = state_of(ep);
  if (actual == expected) return AssertionSuccess();
  return AssertionFailure() << "the endpoint is in " << state_name(actual) << ", not " << state_name(expected);
}

AssertionResult completes(DAT_EVD_HANDLE evd, uint64_t cookie, DAT_DTO_COMPLETION_STATUS status) {
  const std::optional<DAT_EVENT> event = event_within(evd, kPatience);
  if (event && is_completion(*event) && dto_of(*event).user_cookie.as_64 == cookie && dto_of(*event).status == status) {
    return AssertionSuccess();
  }
  return AssertionFailure() << "got " << (event ? describe(*event) : "no event") << ", not " << status_name(status)
                            << " for cookie " << cookie;
}

AssertionResult stays_empty(DAT_EVD_HANDLE evd, Duration period) {
  // A wait would not be woken by an unsignalled completion, so a dequeue has the last word.
  std::optional<DAT_EVENT> event = event_within(evd, period);
  if (!event) event = try_dequeue(evd);
  return event ? AssertionFailure() << "got " << describe(*event) : AssertionSuccess();
}

}  // namespace dapple::test
