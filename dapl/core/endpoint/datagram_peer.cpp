#include "dapl/core/endpoint/datagram_peer.hpp"

#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/extension_event.hpp"
#include "dapl/core/object/adapter.hpp"

namespace dapple {

DatagramPeer::~DatagramPeer() {
  unlist();
  if (route_ != nullptr) drop_route();
}

void DatagramPeer::drop_route() {
  Adapter& adapter = owner_.endpoint.adapter();
  {
    const os::Guard guard(adapter.memory_lock());
    adapter.datagram_routes().remove(by_route_);
  }
  transport::destroy(std::exchange(route_, nullptr));
}

bool DatagramPeers::is_route(Adapter& adapter, const ibv_ah* handle) {
  const os::Guard guard(adapter.memory_lock());
  return adapter.datagram_routes().find(reinterpret_cast<std::uintptr_t>(handle)) != nullptr;
}

void DatagramPeer::answer(const Caller& caller, transport::QueuePair& pair, transport::PrivateData data) {
  if (!connection_->answer(caller, pair, data)) finish(Input::refused, {transport::LinkChange::refused});
}

void DatagramPeer::finish(Input outcome, const transport::LinkReport& report) {
  Adapter& adapter = owner_.endpoint.adapter();
  DAT_IB_EXTENSION_EVENT_DATA extension{};
  DAT_IB_EVENT_NUMBER number = DAT_IB_UD_CONNECTION_ERROR_EVENT;
  extension.type = DAT_IB_UD_CONNECT_ERROR;
  extension.status = DAT_IB_OP_ERR;
  if (outcome == Input::established) {
    number = DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED;
    extension.type = passive_ ? DAT_IB_UD_PASSIVE_REMOTE_AH : DAT_IB_UD_REMOTE_AH;
    extension.status = DAT_OP_SUCCESS;
    route_ = report.route;
    adapter.count(passive_ ? DCNT_IA_CM_PASSIVE_EST : DCNT_IA_CM_ACTIVE_EST);
    const os::Guard guard(adapter.memory_lock());
    adapter.datagram_routes().add(by_route_, reinterpret_cast<std::uintptr_t>(route_), this);
  } else if (!passive_ && (outcome == Input::rejected || outcome == Input::refused)) {
    number = DAT_IB_UD_CONNECTION_REJECT_EVENT;
    extension.type = DAT_IB_UD_CONNECT_REJECT;
  }
  extension.remote_ah = {reinterpret_cast<ibv_ah*>(route_), report.remote_queue_pair, address_.v6};
  extension.context.as_ptr = this;

  StoredPrivateData& data = connection_->private_data();
  const bool answered = outcome == Input::established || outcome == Input::rejected;
  DAT_EVENT event{};
  event.event_data.connect_event_data = {&owner_.endpoint, answered ? data.size() : 0, data.bytes()};
  extend(event, number, extension);
  finished_ = true;
  connection_->close();
  owner_.connection_evd.post(event, adapter);
}

DatagramPeer* DatagramPeers::add(DatagramPeer::Owner owner, const os::Address& address, bool passive) {
  os::Owned<DatagramPeer> peer = os::Make<DatagramPeer>{}(owner, address, passive);
  if (peer == nullptr) return nullptr;
  peer->connection_ =
      os::Make<Connection>{}(owner.endpoint.adapter(), Connection::Observer::to<&DatagramPeer::finish>(peer.get()));
  if (peer->connection_ == nullptr) return nullptr;
  peers_.push_back(*peer);
  return peer.release();
}

Status DatagramPeers::dial(DatagramPeer::Owner owner, transport::QueuePair& pair, const transport::Service& service,
                           transport::PrivateData data, DAT_TIMEOUT timeout) {
  DatagramPeer* peer = add(owner, service.address, false);
  if (peer == nullptr) return kNoMemory;
  const Status status = peer->connection_->dial(pair, service, data, timeout);
  if (status.failed()) os::destroy(peer);
  return status;
}

Status DatagramPeers::free_exchange(DAT_CONTEXT context) {
  for (DatagramPeer& peer : peers_) {
    if (&peer != context.as_ptr || !peer.finished_ || peer.connection_ == nullptr) continue;
    peer.connection_.reset();
    if (peer.route_ == nullptr) os::destroy(&peer);
    return kOk;
  }
  return bad_argument(2);
}

Status DatagramPeers::free_route(const DAT_IB_ADDR_HANDLE* handle) {
  if (handle == nullptr || handle->ah == nullptr) return bad_argument(2);
  for (DatagramPeer& peer : peers_) {
    if (reinterpret_cast<ibv_ah*>(peer.route_) != handle->ah) continue;
    peer.drop_route();
    if (peer.connection_ == nullptr) os::destroy(&peer);
    return kOk;
  }
  return bad_argument(2);
}

void DatagramPeers::abandon_exchanges() {
  for (DatagramPeer& peer : peers_) {
    if (!peer.finished_) os::destroy(&peer);
  }
}

void DatagramPeers::clear() {
  for (DatagramPeer& peer : peers_) os::destroy(&peer);
}

}  // namespace dapple
