#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include "dapl/core/endpoint/connection.hpp"
#include "dapl/core/object/object.hpp"
#include "dat/os/base/list.hpp"
#include "dat/os/heap/key_index.hpp"

namespace dapple {

class Evd;

// One exchange of addresses by a datagram endpoint. It lasts until the consumer has freed both its private data and the
// route that it yielded. Needs the control lock.
class DatagramPeer : public os::ListNode<> {
 public:
  struct Owner {
    Object& endpoint;
    Evd& connection_evd;
  };

  DatagramPeer(Owner owner, const os::Address& address, bool passive)
      : owner_(owner), address_(address.with_port(0)), passive_(passive) {}
  ~DatagramPeer();

  void answer(const Caller& caller, transport::QueuePair& pair, transport::PrivateData data);

 private:
  friend class DatagramPeers;

  void finish(Input outcome, const transport::LinkReport& report);

  void drop_route();

  const Owner owner_;
  const os::Address address_;
  const bool passive_;
  bool finished_ = false;
  os::Owned<Connection> connection_;
  transport::Route* route_ = nullptr;
  os::KeyIndex::Entry by_route_;
};

class DatagramPeers {
 public:
  // Whether `handle` is a route of `adapter` that has not been freed. Needs no lock.
  static bool is_route(Adapter& adapter, const ibv_ah* handle);

  // Null when memory runs out.
  DatagramPeer* add(DatagramPeer::Owner owner, const os::Address& address, bool passive);
  Status dial(DatagramPeer::Owner owner, transport::QueuePair& pair, const transport::Service& service,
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
