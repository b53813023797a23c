#pragma once

#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/endpoint/private_data.hpp"
#include "dapl/core/object/object.hpp"
#include "dapl/transport/connector.hpp"

namespace dapple {

// A request that awaits the consumer's answer. It outlives its service point, and its sender's patience.
class ConnectionRequest : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_CR;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_CR};

  ConnectionRequest(Adapter& adapter, const transport::Arrival& arrival, DAT_CONN_QUAL qualifier, Endpoint* endpoint);

  // Null when memory runs out.
  static ConnectionRequest* create(Adapter& adapter, const transport::Arrival& arrival, DAT_CONN_QUAL qualifier,
                                   Endpoint* endpoint);
  Status query(DAT_CR_PARAM_MASK mask, DAT_CR_PARAM* result);
  Status accept(DAT_EP_HANDLE handle, DAT_COUNT size, DAT_PVOID data);
  Status reject(DAT_COUNT size, DAT_PVOID data);
  Status hand_off(DAT_CONN_QUAL qualifier);
  void destroy();

 private:
  void on_report(const transport::LinkReport& report);
  void close_link();

  Caller caller_;
  os::Address remote_host_;
  Endpoint* endpoint_;  // The one that it brings, if any.
  StoredPrivateData data_;
};

}  // namespace dapple
