// A connection's socket. It carries three greetings (request, accept or reject, ready), then doorbells, and its end is
// the end of the connection. Needs the control lock.
#pragma once

#include "dapl/shm/channel/channel.hpp"
#include "dapl/shm/connect/socket.hpp"
#include "dapl/transport/connector.hpp"
#include "dapl/transport/listening_socket.hpp"
#include "dat/os/base/list.hpp"

namespace dapple::transport {

// A passive link is in its device's list from accept until ready.
class SocketLink : public Link, public os::ListNode<> {
 public:
  explicit SocketLink(Device& device) : device_(device) {}
  ~SocketLink();

  Status connect(QueuePair& pair, const Service& service, PrivateData data);
  Status await_request(ListeningSocket& listener, os::Socket socket, Callback<const Arrival&> arrived);
  Status accept(QueuePair& pair, PrivateData data);
  void reject(PrivateData data);
  void fall_silent();

 private:
  enum class State { dialling, requested, unannounced, arrived, accepted, established, ended };

  Status meet();
  void dial();
  void compose(Greeting::Step step, PrivateData data);
  void send();
  void on_timer();
  void on_readable(std::uint32_t events);
  void on_request(const Incoming& incoming);
  void on_answer(const Incoming& incoming);
  void claim(QueuePair& pair);
  void hear_peers_other_links();
  void establish(PrivateData data);
  // Reports from the event loop, not from inside the caller.
  void end_soon(LinkChange change, const char* cause = nullptr);
  // The link may be gone when these return.
  void end_in_garbage();
  void refuse_other_release(std::uint16_t version);
  void end(LinkChange change, PrivateData data = {}, const char* cause = nullptr);
  void drop(const char* why);
  void forget_pair() { pair_ = nullptr; }

  Device& device_;
  State state_ = State::dialling;
  LinkChange last_change_ = LinkChange::refused;
  const char* last_cause_ = nullptr;
  QueuePair* pair_ = nullptr;
  DAT_CONN_QUAL qualifier_ = 0;
  Callback<const Arrival&> arrived_;
  Handshake handshake_{Callback<const char*>::to<&SocketLink::drop>(this)};
  bool* destroyed_ = nullptr;

  Greeting outgoing_;
  os::Descriptor channel_memory_;  // Until it has been sent.
  Attachment attachment_;

  os::Socket socket_;
  Watch watch_{Callback<std::uint32_t>::to<&SocketLink::on_readable>(this)};
  Timer timer_{Callback<>::to<&SocketLink::on_timer>(this)};
};

}  // namespace dapple::transport
