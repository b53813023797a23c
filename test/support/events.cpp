#include "test/support/events.hpp"

#include <cstring>

namespace dapple::test {
namespace {

std::string as_string(const void* data, DAT_COUNT size) {
  return size == 0 ? std::string() : std::string(static_cast<const char*>(data), static_cast<size_t>(size));
}

}  // namespace

std::optional<DAT_EVENT> try_dequeue(DAT_EVD_HANDLE evd) {
  DAT_EVENT event{};
  const DAT_RETURN result = dat_evd_dequeue(evd, &event);
  if (DAT_GET_TYPE(result) == DAT_QUEUE_EMPTY) return std::nullopt;
  require_success(result, "dat_evd_dequeue");
  return event;
}

std::optional<DAT_EVENT> event_within(DAT_EVD_HANDLE evd, Duration limit) {
  DAT_EVENT event{};
  DAT_COUNT more = 0;
  DAT_RETURN result = DAT_SUCCESS;
  do {
    result = dat_evd_wait(evd, as_timeout(limit), 1, &event, &more);
  } while (DAT_GET_TYPE(result) == DAT_INTERRUPTED_CALL);
  if (DAT_GET_TYPE(result) == DAT_TIMEOUT_EXPIRED) return std::nullopt;
  require_success(result, "dat_evd_wait");
  return event;
}

DAT_EVENT next_event(DAT_EVD_HANDLE evd, Where where) {
  const std::optional<DAT_EVENT> event = event_within(evd, kPatience);
  if (!event) fail("no event came", where);
  return *event;
}

DAT_EVENT require_event(DAT_EVD_HANDLE evd, int event_number, Where where) {
  const std::optional<DAT_EVENT> event = event_within(evd, kPatience);
  if (!event || static_cast<int>(event->event_number) != event_number) {
    fail("waited for " + event_name(event_number) + " and got " + (event ? describe(*event) : "no event"), where);
  }
  return *event;
}

DAT_EVENT poll_event(DAT_EVD_HANDLE evd, Where where) {
  std::optional<DAT_EVENT> event;
  if (!eventually([&] { return (event = try_dequeue(evd)).has_value(); })) fail("no event could be dequeued", where);
  return *event;
}

DAT_DTO_COMPLETION_EVENT_DATA next_completion(DAT_EVD_HANDLE evd, Where where) {
  const DAT_EVENT event = next_event(evd, where);
  if (!is_completion(event)) fail("waited for a completion and got " + describe(event), where);
  return dto_of(event);
}

DAT_DTO_COMPLETION_EVENT_DATA require_completion(DAT_EVD_HANDLE evd, Where where) {
  const DAT_DTO_COMPLETION_EVENT_DATA completion = next_completion(evd, where);
  if (completion.status != DAT_DTO_SUCCESS) {
    fail("cookie " + std::to_string(completion.user_cookie.as_64) + " ended in " + status_name(completion.status),
         where);
  }
  return completion;
}

#if DAT_VERSION_MAJOR > 1
DAT_IB_EXTENSION_EVENT_DATA extension_of(const DAT_EVENT& event) {
  DAT_IB_EXTENSION_EVENT_DATA data;
  static_assert(sizeof data <= sizeof event.event_extension_data);
  std::memcpy(&data, event.event_extension_data, sizeof data);
  return data;
}
#endif

std::string private_data_of(const DAT_EVENT& event) {
  const DAT_CONNECTION_EVENT_DATA& data = event.event_data.connect_event_data;
  return as_string(data.private_data, data.private_data_size);
}

std::string private_data_of(DAT_CR_HANDLE request) {
  DAT_CR_PARAM param{};
  REQUIRE_OK(dat_cr_query(request, DAT_CR_FIELD_ALL, &param));
  return as_string(param.private_data, param.private_data_size);
}

}  // namespace dapple::test
