#pragma once

#include <dat2/udat.h>

#include "dapl/transport/connector.hpp"
#include "dapl/transport/status.hpp"

namespace dapple {

class Evd;
class Adapter;
class Pz;
class Srq;

// Everything that a consumer chooses about an endpoint.
struct EndpointSetup {
  static EndpointSetup defaults(const Adapter& adapter);

  // Takes the fields that `mask` names from `parameters`, and checks the result. Bad attributes give `bad_attribute`.
  Status change(Adapter& adapter, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM& parameters, Status bad_attribute);
  // Counts an endpoint among the users of the objects that are named here, or no longer.
  void attach() const;
  void detach() const;

  bool datagram() const;
  int receive_depth() const { return receive_evd != nullptr && srq == nullptr ? attributes.max_recv_dtos : 0; }
  int request_depth() const { return request_evd != nullptr ? attributes.max_request_dtos : 0; }
  transport::QueuePairShape shape() const;

  Pz* pz = nullptr;
  Evd* receive_evd = nullptr;
  Evd* request_evd = nullptr;
  Evd* connection_evd = nullptr;
  Srq* srq = nullptr;
  DAT_COMM communicator{};
  DAT_EP_ATTR attributes{};
  int receive_segments = 1;
  int request_segments = 1;
};

// DAT_COMM_NOT_SUPPORTED unless it is TCP over IPv4 or IPv6.
Status check_communicator(const DAT_COMM& communicator);

}  // namespace dapple
