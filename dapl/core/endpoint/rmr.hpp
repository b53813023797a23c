#pragma once

#include <atomic>

#include "dapl/core/memory/lmr.hpp"
#include "dapl/core/object/object.hpp"
#include "dapl/transport/data_path.hpp"
#include "dapl/transport/event_loop.hpp"

namespace dapple {

class Endpoint;
class Pz;

// A remote memory region: a window onto an LMR. It is listed with the endpoint that its last bind went through, until
// that connection ends, and is neither freed nor bound again while that bind is outstanding.
//
// Where the device has no windows, or they do not keep a peer within bounds, each bind registers exactly its range.
// That region's key then serves a whole zone, and an RMR for one endpoint is a window over all of the region.
class Rmr : public Object, public os::ListNode<Rmr> {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_RMR;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_RMR};

  Rmr(Pz& pz, DAT_RMR_SCOPE scope);

  static Status create_for_pz(Pz& pz, DAT_RMR_HANDLE* handle) { return create(pz, DAT_RMR_SCOPE_PZ, handle); }
  static Status create_for_endpoint(Pz& pz, DAT_RMR_HANDLE* handle) { return create(pz, DAT_RMR_SCOPE_EP, handle); }
  Status query(DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM* result);
  Status bind(DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET* range, DAT_MEM_PRIV_FLAGS rights,
              DAT_VA_TYPE addressing, DAT_EP_HANDLE endpoint_handle, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags,
              DAT_RMR_CONTEXT* key);
  Status free();
  void destroy();

  // The local segment that `target` stands for as the destination of an RDMA read in `pz`.
  static Status resolve(Pz& pz, const DAT_RMR_TRIPLET& target, DAT_LMR_TRIPLET& segment);

  // Under the request EVD's lock.
  static void on_bind_finished(DAT_RMR_HANDLE handle, bool succeeded);
  // Under the memory lock.
  void on_invalidated(DAT_RMR_CONTEXT key);
  // The endpoint's queue pair is about to go.
  void on_pair_stopped();
  // Its requests have all been completed or flushed.
  void on_connection_ended();

 private:
  enum class Bind { done, outstanding, failed };

  static Status create(Pz& pz, DAT_RMR_SCOPE scope, DAT_RMR_HANDLE* handle);
  Status await_last_bind();
  void wake_waiters();
  bool uses_window() const;
  Status register_range(const Grant& grant, transport::Region*& region, DAT_RMR_CONTEXT& key);
  Status post(Endpoint& endpoint, Lmr* lmr, Grant& grant, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags);
  void set_binding(Lmr* lmr, const Grant& grant);
  void set_endpoint(Endpoint* endpoint);
  void revoke();

  Pz& pz_;
  const DAT_RMR_SCOPE scope_;
  transport::Window* window_ = nullptr;  // Made again at the next bind if null.
  bool window_used_ = false;
  transport::Region* own_region_ = nullptr;
  Endpoint* endpoint_ = nullptr;
  std::atomic<Bind> last_bind_{Bind::done};
  std::atomic<bool> awaited_{false};
  Task bind_finished_;
  // The memory lock guards these.
  Lmr* lmr_ = nullptr;
  Grant grant_;
  os::KeyIndex::Entry by_key_;
};

}  // namespace dapple
