#include "test/support/result.hpp"

#include <cerrno>
#include <system_error>

#define NAME(constant) \
  case constant:       \
    return #constant

namespace dapple::test {

std::string result_name(DAT_RETURN result) {
  const char* type = nullptr;
  const char* subtype = nullptr;
  if (dat_strerror(result, &type, &subtype) != DAT_SUCCESS) return "result " + std::to_string(result);
  return DAT_GET_SUBTYPE(result) == 0 ? type : std::string(type) + " (" + subtype + ")";
}

std::string event_name(int event_number) {
  switch (event_number) {
    NAME(DAT_DTO_COMPLETION_EVENT);
    NAME(DAT_RMR_BIND_COMPLETION_EVENT);
    NAME(DAT_CONNECTION_REQUEST_EVENT);
    NAME(DAT_CONNECTION_EVENT_ESTABLISHED);
    NAME(DAT_CONNECTION_EVENT_PEER_REJECTED);
    NAME(DAT_CONNECTION_EVENT_NON_PEER_REJECTED);
    NAME(DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR);
    NAME(DAT_CONNECTION_EVENT_DISCONNECTED);
    NAME(DAT_CONNECTION_EVENT_BROKEN);
    NAME(DAT_CONNECTION_EVENT_TIMED_OUT);
    NAME(DAT_CONNECTION_EVENT_UNREACHABLE);
    NAME(DAT_ASYNC_ERROR_EVD_OVERFLOW);
    NAME(DAT_ASYNC_ERROR_IA_CATASTROPHIC);
    NAME(DAT_ASYNC_ERROR_EP_BROKEN);
    NAME(DAT_ASYNC_ERROR_TIMED_OUT);
    NAME(DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR);
    NAME(DAT_SOFTWARE_EVENT);
#if DAT_VERSION_MAJOR > 1
    NAME(DAT_IB_DTO_EVENT);
    NAME(DAT_IB_UD_CONNECTION_REQUEST_EVENT);
    NAME(DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
    NAME(DAT_IB_UD_CONNECTION_REJECT_EVENT);
    NAME(DAT_IB_UD_CONNECTION_ERROR_EVENT);
#endif
    default:
      return "event " + std::to_string(event_number);
  }
}

std::string status_name(DAT_DTO_COMPLETION_STATUS status) {
  switch (status) {
    NAME(DAT_DTO_SUCCESS);
    NAME(DAT_DTO_ERR_FLUSHED);
    NAME(DAT_DTO_ERR_LOCAL_LENGTH);
    NAME(DAT_DTO_ERR_LOCAL_EP);
    NAME(DAT_DTO_ERR_LOCAL_PROTECTION);
    NAME(DAT_DTO_ERR_BAD_RESPONSE);
    NAME(DAT_DTO_ERR_REMOTE_ACCESS);
    NAME(DAT_DTO_ERR_REMOTE_RESPONDER);
    NAME(DAT_DTO_ERR_TRANSPORT);
    NAME(DAT_DTO_ERR_RECEIVER_NOT_READY);
    NAME(DAT_DTO_ERR_PARTIAL_PACKET);
    NAME(DAT_RMR_OPERATION_FAILED);
#if DAT_VERSION_MAJOR > 1
    NAME(DAT_DTO_ERR_LOCAL_MM_ERROR);
#endif
    default:
      return "status " + std::to_string(status);
  }
}

std::string state_name(DAT_EP_STATE state) {
  switch (state) {
    NAME(DAT_EP_STATE_UNCONNECTED);
    NAME(DAT_EP_STATE_RESERVED);
    NAME(DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
    NAME(DAT_EP_STATE_ACTIVE_CONNECTION_PENDING);
    NAME(DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING);
    NAME(DAT_EP_STATE_CONNECTED);
    NAME(DAT_EP_STATE_DISCONNECT_PENDING);
    NAME(DAT_EP_STATE_DISCONNECTED);
    NAME(DAT_EP_STATE_COMPLETION_PENDING);
    default:
      return "state " + std::to_string(state);
  }
}

bool is_completion(const DAT_EVENT& event) {
#if DAT_VERSION_MAJOR > 1
  if (static_cast<int>(event.event_number) == DAT_IB_DTO_EVENT) return true;
#endif
  return event.event_number == DAT_DTO_COMPLETION_EVENT;
}

std::string describe(const DAT_EVENT& event) {
  const int number = event.event_number;
  std::string text = event_name(number);
  if (is_completion(event)) {
    const auto& dto = event.event_data.dto_completion_event_data;
    text += " {" + status_name(dto.status) + ", cookie " + std::to_string(dto.user_cookie.as_64) + ", " +
            std::to_string(dto.transfered_length) + " bytes}";
  } else if (number == DAT_RMR_BIND_COMPLETION_EVENT) {
    const auto& bind = event.event_data.rmr_completion_event_data;
    text += " {" + status_name(bind.status) + ", cookie " + std::to_string(bind.user_cookie.as_64) + "}";
  }
  return text;
}

void fail_system(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

void require_success(DAT_RETURN result, const char* call, Where where) {
  if (result != DAT_SUCCESS) fail(std::string(call) + " gave " + result_name(result), where);
}

}  // namespace dapple::test
