#pragma once

#include <optional>

#include "dtest/common/queue.hpp"

namespace dapple::tools {

inline constexpr DAT_COUNT kUsualBacklog = 8;

// A public service point, or with `reserved` one that is reserved for that endpoint.
Handle listen_at(const Adapter& adapter, DAT_CONN_QUAL qualifier, DAT_EVD_HANDLE requests, DAT_EP_HANDLE reserved);

// A service point, with the queue of its requests.
class Listener {
 public:
  // Without a qualifier, the provider picks a free one.
  Listener(const Adapter& adapter, Watchdog& watchdog, std::optional<DAT_CONN_QUAL> qualifier,
           DAT_COUNT backlog = kUsualBacklog, DAT_EP_HANDLE reserved = DAT_HANDLE_NULL);

  DAT_CONN_QUAL qualifier() const { return qualifier_; }
  bool has_request(Seconds limit);
  DAT_CR_HANDLE next_request();

 private:
  Watchdog& watchdog_;
  Queue requests_;
  DAT_CONN_QUAL qualifier_;
  Handle service_point_;
  std::optional<DAT_EVENT> waiting_;
};

}  // namespace dapple::tools
