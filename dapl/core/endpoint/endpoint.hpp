#pragma once

#include <dat2/udat.h>

#include <dat2/dat_ib_extensions.h>

#include <atomic>
#include <cstdint>

#include "dapl/core/endpoint/connection.hpp"
#include "dapl/core/endpoint/datagram_peer.hpp"
#include "dapl/core/endpoint/endpoint_setup.hpp"
#include "dapl/core/endpoint/receive_backlog.hpp"
#include "dapl/core/endpoint/rmr.hpp"
#include "dapl/core/endpoint/state_machine.hpp"
#include "dapl/core/events/work_queue.hpp"
#include "dapl/core/object/object.hpp"
#include "dapl/transport/event_loop.hpp"

namespace dapple {

// An endpoint. endpoint.cpp keeps its settings, endpoint_connection.cpp carries out the state machine's actions,
// endpoint_teardown.cpp ends its connection, and endpoint_post.cpp posts its work. The control lock guards it, but for
// the work queues. What a post reads (the set-up, the queue pair, the backlog) changes only with the work queues' locks
// held too, receives first.
class Endpoint : public QueueOwner {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_EP;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EP};

  explicit Endpoint(Adapter& adapter);

  static Status create(Adapter& adapter, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd, DAT_EVD_HANDLE request_evd,
                       DAT_EVD_HANDLE connection_evd, const DAT_EP_ATTR* attributes, DAT_EP_HANDLE* handle);
  static Status create_with_srq(Adapter& adapter, DAT_PZ_HANDLE pz, DAT_EVD_HANDLE receive_evd,
                                DAT_EVD_HANDLE request_evd, DAT_EVD_HANDLE connection_evd, DAT_SRQ_HANDLE srq,
                                const DAT_EP_ATTR* attributes, DAT_EP_HANDLE* handle);
  // For a request that brings its own. Null when memory runs out.
  static Endpoint* create_tentative(Adapter& adapter);
  Status query(DAT_EP_PARAM_MASK mask, DAT_EP_PARAM* result);
  Status modify(DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM* parameters);
  Status get_status(DAT_EP_STATE* state, DAT_BOOLEAN* receives_idle, DAT_BOOLEAN* requests_idle);
  Status query_receives(DAT_COUNT* held, DAT_COUNT* span);
  Status set_watermarks(DAT_COUNT soft, DAT_COUNT hard);
  std::uint64_t read_counter(int counter, bool reset);
  Status free();
  // It may let go of the control lock, unless no connection has been begun.
  void destroy();

  Status connect(DAT_IA_ADDRESS_PTR address, DAT_CONN_QUAL qualifier, DAT_TIMEOUT timeout, DAT_COUNT size,
                 DAT_PVOID data, DAT_QOS qos, DAT_CONNECT_FLAGS flags);
  Status connect_like(DAT_EP_HANDLE model, DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID data, DAT_QOS qos);
  Status connect_to_port(DAT_IA_ADDRESS_PTR address, DAT_TIMEOUT timeout, DAT_COUNT size, DAT_PVOID data);
  // On success the link is the endpoint's.
  Status accept(const Caller& caller, bool own, transport::PrivateData data);
  Status disconnect(DAT_CLOSE_FLAGS flags);
  Status reset();
  Status apply(Input input);
  // The RSP or request that held the endpoint lets go. One that the provider made goes too.
  void release();
  void break_connection();
  // Whether a connection is ending. The state is DISCONNECTED by then, but no consumer may see that before the event.
  bool tearing_down() const { return stage_ != Stage::none; }
  // It lets go of the control lock meanwhile, so the endpoint may have been freed on return.
  void await_teardown();
  DatagramPeers& datagram_peers() { return peers_; }

  // These need no control lock.
  DAT_RETURN post_receive(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                          DAT_COMPLETION_FLAGS flags);
  DAT_RETURN post_send(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie, DAT_COMPLETION_FLAGS flags);
  Status post_send_with_invalidate(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                   DAT_COMPLETION_FLAGS flags, DAT_BOOLEAN invalidate, DAT_RMR_CONTEXT key);
  DAT_RETURN post_write(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                        const DAT_RMR_TRIPLET* remote, DAT_COMPLETION_FLAGS flags);
  DAT_RETURN post_read(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote,
                       DAT_COMPLETION_FLAGS flags);
  // Any request. `request` holds what is special to its opcode.
  Status post_request(transport::Request& request, DAT_COUNT count, const DAT_LMR_TRIPLET* segments,
                      DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote, unsigned flags);

  // These two look at RMRs, and so need it.
  Status post_read_to_rmr(const DAT_RMR_TRIPLET* target, DAT_DTO_COOKIE cookie, const DAT_RMR_TRIPLET* remote,
                          DAT_COMPLETION_FLAGS flags);
  Status check_bind(const Pz& pz, unsigned flags);
  // With no window, it posts a request that only gives the bind's completion.
  Status post_bind(Rmr& rmr, transport::Window* window, const transport::Binding& binding, DAT_RMR_COOKIE cookie,
                   unsigned flags, DAT_RMR_CONTEXT& key);

  bool connected() const { return state() == DAT_EP_STATE_CONNECTED; }
  bool tentative() const { return state() == DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING; }
  bool completes_on(const Object& evd) const;
  const EndpointSetup& setup() const { return setup_; }
  // Under the memory lock.
  os::List<Rmr, Rmr>& rmrs() { return rmrs_; }

 private:
  // What a teardown is waiting for.
  enum class Stage : std::uint8_t { none, closing_link, stopping_pair, destroying_pair };
  enum Passed : unsigned { kSoftWatermark = 1, kHardWatermark = 2 };

  class [[nodiscard]] BothQueues {
   public:
    explicit BothQueues(Endpoint& endpoint)
        : receives_(endpoint.receives_.lock()), requests_(endpoint.requests_.lock()) {}

   private:
    os::Guard<os::SpinLock> receives_;
    os::Guard<os::SpinLock> requests_;
  };

  DAT_EP_STATE state() const { return state_.load(std::memory_order_relaxed); }

  // endpoint.cpp
  static Status build(Adapter& adapter, Srq* srq, const DAT_EP_PARAM& handles, const DAT_EP_ATTR* attributes,
                      int position, DAT_EP_HANDLE* handle);
  Status check_change(DAT_EP_PARAM_MASK mask, const EndpointSetup& next);
  Status configure(const EndpointSetup& next);
  void take_completions();
  void destroy_unused_pair();
  void arm_soft_watermark(bool zero_counts);
  void on_received(const DAT_DTO_COMPLETION_EVENT_DATA& receive);
  int held_receives();
  void note_held(int held);
  void open_receives();

  // endpoint_connection.cpp
  Status dial(const transport::Service& service, DAT_TIMEOUT timeout, DAT_COUNT size, const void* data, int position);
  Status check_start(Input input);
  Status make_connection(os::Owned<Connection>& connection);
  void on_link(Input input, const transport::LinkReport& report);
  void on_pair_event(transport::PairEvent event);
  void review();
  Status catch_up();
  bool find_fault(WorkQueue::Fault& fault);
  bool has_requests();
  void start();
  void open(std::optional<DAT_EVENT_NUMBER> event);
  void drain_requests();
  void announce(DAT_EVENT_NUMBER number);

  // endpoint_teardown.cpp
  void begin_teardown(DAT_EP_STATE from, std::optional<DAT_EVENT_NUMBER> event);
  void stop_pair();
  bool begin_flush();
  void end_flush();
  bool pair_is_quiet();
  void on_stage_timeout();
  void destroy_pair();
  void finish_teardown();
  void explain_end();

  // endpoint_post.cpp
  template <transport::Opcode opcode>
  DAT_RETURN post_plainly(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                          const DAT_RMR_TRIPLET* remote, unsigned flags);
  template <transport::Opcode opcode>
  [[gnu::noinline]] DAT_RETURN post_in_full(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie,
                                            const DAT_RMR_TRIPLET* remote, unsigned flags);
  [[gnu::noinline]] DAT_RETURN post_receive_in_full(DAT_COUNT count, const DAT_LMR_TRIPLET* segments,
                                                    DAT_DTO_COOKIE cookie, unsigned flags);
  Status take_receive(DAT_COUNT count, const DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie, unsigned flags);
  Status check_request(transport::Opcode opcode, unsigned flags) const;
  Status place_receive(transport::Segments segments, DAT_DTO_COOKIE cookie, unsigned flags);
  void replay_backlog();
  Status submit(const transport::Request& request);
  [[gnu::cold, gnu::noinline]] Status on_request_refused(transport::Opcode opcode, Status status);
  [[gnu::cold, gnu::noinline]] DAT_RETURN refuse_receive_and_unlock(Status status);
  [[gnu::cold, gnu::noinline]] DAT_RETURN refuse_request_and_unlock(transport::Opcode opcode, Status status);

  transport::QueuePair* pair_ = nullptr;
  std::uint32_t largest_message_ = 0;
  std::atomic<DAT_EP_STATE> state_{DAT_EP_STATE_UNCONNECTED};
  WorkQueue requests_;
  WorkQueue receives_;
  std::uint64_t counters_[DCNT_EP_ALL_COUNTERS] = {};  // Each is guarded by the lock of the path that counts it.
  EndpointSetup setup_;
  ReceiveBacklog backlog_;
  std::atomic<std::uint32_t> soft_watermark_{UINT32_MAX};
  std::atomic<std::uint32_t> hard_watermark_{UINT32_MAX};
  std::atomic<unsigned> passed_{0};
  std::uint32_t pair_number_ = 0;
  std::uint32_t last_plain_receive_ = 0;  // Its length, in case the transport refuses it.

  os::Owned<Connection> connection_;
  DatagramPeers peers_;
  DAT_PORT_QUAL local_qualifier_ = 0;
  DAT_PORT_QUAL remote_qualifier_ = 0;
  os::Address remote_address_;
  bool started_ = false;
  Stage stage_ = Stage::none;
  bool unanswered_ = false;                     // The connection that is ending was a connect that had no answer.
  std::optional<DAT_EVENT_NUMBER> last_event_;  // What the teardown will announce.
  const char* breakage_ = nullptr;              // Why the connection broke, if no completion tells.
  os::List<Rmr, Rmr> rmrs_;
  Timer stage_limit_;
};

}  // namespace dapple
