// Taking events from an EVD, and looking inside them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "test/support/patience.hpp"
#include "test/support/result.hpp"

namespace dapple::test {

constexpr DAT_TIMEOUT as_timeout(Duration duration) { return static_cast<DAT_TIMEOUT>(duration.count()); }

std::optional<DAT_EVENT> try_dequeue(DAT_EVD_HANDLE evd);
std::optional<DAT_EVENT> event_within(DAT_EVD_HANDLE evd, Duration limit);

// These fail if no event comes. The first two block; the third only ever calls dat_evd_dequeue.
DAT_EVENT next_event(DAT_EVD_HANDLE evd, Where where = {});
DAT_EVENT require_event(DAT_EVD_HANDLE evd, int event_number, Where where = {});
DAT_EVENT poll_event(DAT_EVD_HANDLE evd, Where where = {});

// The next event, which must be a transfer's completion: of any status, or a successful one.
DAT_DTO_COMPLETION_EVENT_DATA next_completion(DAT_EVD_HANDLE evd, Where where = {});
DAT_DTO_COMPLETION_EVENT_DATA require_completion(DAT_EVD_HANDLE evd, Where where = {});

inline DAT_DTO_COMPLETION_EVENT_DATA dto_of(const DAT_EVENT& event) {
  return event.event_data.dto_completion_event_data;
}
#if DAT_VERSION_MAJOR > 1
DAT_IB_EXTENSION_EVENT_DATA extension_of(const DAT_EVENT& event);
#endif

// Of a connection event, or of a connection request.
std::string private_data_of(const DAT_EVENT& event);
std::string private_data_of(DAT_CR_HANDLE request);

inline DAT_CONTEXT as_cookie(uint64_t value) { return {.as_64 = value}; }

}  // namespace dapple::test
