#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include "dapl/core/endpoint/connection.hpp"
#include "dat/os/base/list.hpp"

namespace dapple {

class Endpoint;

// One exchange of addresses by a datagram endpoint. It lasts until the consumer has freed both its private data and the
// route that it yielded. Needs the control lock.
class DatagramPeer : public os::ListNode<> {
 public:
  DatagramPeer(Endpoint& endpoint, const os::Address& address, bool passive)
      : endpoint_(endpoint), address_(address.with_port(0)), passive_(passive) {}
  ~DatagramPeer();

  void answer(transport::Link* link, transport::QueuePair& pair, transport::PrivateData data);

 private:
  friend class DatagramPeers;

  void finish(Input outcome, const transport::LinkReport& report);

  Endpoint& endpoint_;
  const os::Address address_;
  const bool passive_;
  bool finished_ = false;
  os::Owned<Connection> connection_;
  transport::Route* route_ = nullptr;
};

class DatagramPeers {
 public:
  // Null when memory runs out.
  DatagramPeer* add(Endpoint& endpoint, const os::Address& address, bool passive);
  Status dial(Endpoint& endpoint, transport::QueuePair& pair, const transport::Service& service,
              transport::PrivateData data, DAT_TIMEOUT timeout);
  Status free_exchange(DAT_CONTEXT context);
  Status free_route(const DAT_IB_ADDR_HANDLE* handle);
  // Those that have not finished end with no event.
  void abandon_exchanges();
  void clear();

 private:
  os::List<DatagramPeer> peers_;
};

}  // namespace dapple
