#include "dapl/core/endpoint/rmr.hpp"

#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/events/evd.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

constexpr std::uint32_t kRemoteWriting = DAT_MEM_PRIV_REMOTE_WRITE_FLAG | DAT_MEM_PRIV_EXTENSION_BASE;

constexpr os::Microseconds kLongestWaitForBind = os::kSecond;

// Under the memory lock.
Status check_binding(const Lmr* lmr, const Pz& pz, const Grant& wanted) {
  if (lmr == nullptr) return Lmr::kInvalid;
  if (&lmr->pz() != &pz) return DAT_PROTECTION_VIOLATION;
  const Grant& held = lmr->grant();
  if (!held.covers(wanted.address, wanted.length)) return bad_argument(3);
  if ((wanted.rights & DAT_MEM_PRIV_REMOTE_READ_FLAG) != 0 && (held.rights & DAT_MEM_PRIV_READ_FLAG) == 0) {
    return {DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_RDMA_READ};
  }
  if ((wanted.rights & kRemoteWriting) != 0 && (held.rights & (DAT_MEM_PRIV_LOCAL_WRITE_FLAG | kRemoteWriting)) == 0) {
    return {DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_RDMA_WRITE};
  }
  return kOk;
}

// No memory hook comes here, so the key need not outlive the call in any mode.
void drop_region(Pz& pz, transport::Region* region) {
  if (region == nullptr) return;
  (void)transport::deregister(region);
  transport::finish_deregistering(pz.domain());
}

}  // namespace

Rmr::Rmr(Pz& pz, DAT_RMR_SCOPE scope)
    : Object(pz.adapter(), kType),
      pz_(pz),
      scope_(scope),
      bind_finished_(adapter().loop(), Callback<>::to<&Rmr::wake_waiters>(this)) {}

bool Rmr::uses_window() const {
  const transport::Capabilities& device = adapter().capabilities();
  return scope_ == DAT_RMR_SCOPE_EP || (device.domain_windows && device.windows_keep_bounds);
}

Status Rmr::create(Pz& pz, DAT_RMR_SCOPE scope, DAT_RMR_HANDLE* handle) {
  if (handle == nullptr) return bad_argument(2);
  if (scope == DAT_RMR_SCOPE_EP && !pz.adapter().capabilities().pair_windows) return kNotSupported;
  Rmr* rmr = make<Rmr>(pz, scope);
  if (rmr == nullptr) return kNoMemory;
  DAPPLE_TRY(
      rmr->publish_if(rmr->uses_window() ? transport::create_window(pz.domain(), scope, rmr->window_) : kOk, handle));
  pz.add_user();
  pz.adapter().count(DCNT_IA_RMR_CREATE);
  return kOk;
}

Status Rmr::query(DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_RMR_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  DAT_IA_HANDLE ia = adapter().handle();
  const os::Guard guard(adapter().memory_lock());
  *result = {.ia_handle = ia,
             .pz_handle = &pz_,
             .lmr_triplet = {grant_.address, static_cast<DAT_SEG_LENGTH>(grant_.length),
                             lmr_ == nullptr ? 0 : lmr_->local_key()},
             .mem_priv = static_cast<DAT_MEM_PRIV_FLAGS>(grant_.rights),
             .rmr_context = grant_.remote_key,
             .rmr_scope = scope_,
             .va_type = DAT_VA_TYPE_VA};
  return kOk;
}

Status Rmr::bind(DAT_LMR_HANDLE lmr_handle, const DAT_LMR_TRIPLET* range, DAT_MEM_PRIV_FLAGS rights,
                 DAT_VA_TYPE addressing, DAT_EP_HANDLE endpoint_handle, DAT_RMR_COOKIE cookie,
                 DAT_COMPLETION_FLAGS flags, DAT_RMR_CONTEXT* key) {
  Endpoint* endpoint = nullptr;
  // Either wait lets go of the control lock, so both end before anything is looked at.
  do {
    if (endpoint != nullptr) endpoint->await_teardown();
    DAPPLE_TRY(await_last_bind());
    endpoint = sibling<Endpoint>(endpoint_handle);
    if (endpoint == nullptr) return Endpoint::kInvalid;
  } while (endpoint->tearing_down());
  if (range == nullptr) return bad_argument(3);
  if ((rights & ~Lmr::kAllRights) != 0) return bad_argument(4);
  if (addressing != DAT_VA_TYPE_VA) return addressing == DAT_VA_TYPE_ZB ? kNotSupported : bad_argument(5);
  const bool unbinding = range->segment_length == 0;
  if (key == nullptr && !unbinding) return bad_argument(9);
  DAPPLE_TRY(endpoint->check_bind(pz_, flags));

  Lmr* lmr = nullptr;
  Grant grant;
  if (!unbinding) {
    grant = {range->virtual_address, range->segment_length, rights, 0};
    const os::Guard guard(adapter().memory_lock());
    lmr = sibling<Lmr>(lmr_handle);
    DAPPLE_TRY(check_binding(lmr, pz_, grant));
    lmr->add_binding();  // So that a memory hook cannot free it meanwhile.
  }
  const Status status = post(*endpoint, lmr, grant, cookie, flags);
  if (lmr != nullptr) {
    const os::Guard guard(adapter().memory_lock());
    lmr->remove_binding();
  }
  if (status.ok() && key != nullptr) *key = grant.remote_key;
  return status;
}

Status Rmr::post(Endpoint& endpoint, Lmr* lmr, Grant& grant, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags) {
  if (!endpoint.connected()) return endpoint.post_bind(*this, nullptr, {}, cookie, flags, grant.remote_key);

  // A window for one endpoint is replaced, not invalidated: the peer may have done that, and some devices do not tell.
  const bool reuse = window_ != nullptr && (scope_ == DAT_RMR_SCOPE_PZ || !window_used_);
  transport::Window* window = reuse ? window_ : nullptr;
  if (!reuse && uses_window()) DAPPLE_TRY(transport::create_window(pz_.domain(), scope_, window));
  transport::Region* own_region = nullptr;
  Status status = lmr != nullptr ? register_range(grant, own_region, grant.remote_key) : kOk;

  const Lmr* target = lmr != nullptr || scope_ == DAT_RMR_SCOPE_EP ? lmr : lmr_;
  transport::Region* region = own_region != nullptr ? own_region : target != nullptr ? target->region() : nullptr;
  const transport::Binding binding{region, grant.address, static_cast<std::uint32_t>(grant.length), grant.rights};
  last_bind_.store(Bind::outstanding);
  if (status.ok()) status = endpoint.post_bind(*this, window, binding, cookie, flags, grant.remote_key);
  if (status.failed()) {
    last_bind_.store(Bind::done);
    if (!reuse && window != nullptr) transport::destroy(window);
    drop_region(pz_, own_region);
    return status;
  }
  if (!reuse) revoke();
  window_ = window;
  own_region_ = own_region;
  window_used_ = target != nullptr;
  if (lmr == nullptr) grant = {};
  set_endpoint(&endpoint);
  const os::Guard guard(adapter().memory_lock());
  set_binding(lmr, grant);
  return kOk;
}

// Leaves `region` null where a window onto the LMR will do.
Status Rmr::register_range(const Grant& grant, transport::Region*& region, DAT_RMR_CONTEXT& key) {
  if (uses_window() && adapter().capabilities().windows_keep_bounds) return kOk;
  // Under a window the region's own key must open nothing.
  std::uint32_t rights = uses_window() ? 0 : grant.rights & (DAT_MEM_PRIV_REMOTE_READ_FLAG | kRemoteWriting);
  if ((grant.rights & kRemoteWriting) != 0) rights |= DAT_MEM_PRIV_LOCAL_WRITE_FLAG;
  transport::Keys keys{};
  DAPPLE_TRY(transport::register_region(pz_.domain(), reinterpret_cast<void*>(grant.address), grant.length, rights,
                                        region, keys));
  key = keys.remote;
  return kOk;
}

// It lets go of the control lock meanwhile, and fails if the RMR has been freed by then.
Status Rmr::await_last_bind() {
  const auto finished = [&] { return last_bind_.load() != Bind::outstanding; };
  Evd* evd = finished() ? nullptr : endpoint_->setup().request_evd;
  if (evd != nullptr) evd->drain();
  if (!finished()) {
    DAPPLE_TRY(evd->watch());
    evd->add_source();
    awaited_ = true;
    adapter().loop().wait_until(finished, os::Deadline::after(kLongestWaitForBind));
    evd->unwatch();
    evd->remove_source();
    if (!alive()) return kInvalid;
  }
  if (!finished()) {
    os::log_error("%s: the RMR's last bind is still waiting behind other requests", adapter().name());
    return DAT_INVALID_STATE;
  }
  if (last_bind_.load() == Bind::failed) on_connection_ended();
  return kOk;
}

void Rmr::on_bind_finished(DAT_RMR_HANDLE handle, bool succeeded) {
  Rmr& rmr = *static_cast<Rmr*>(handle);
  // Once the bind is seen to have finished the RMR may be freed, which takes this lock before it cancels the task.
  const os::Guard guard(rmr.adapter().memory_lock());
  rmr.last_bind_.store(succeeded ? Bind::done : Bind::failed);
  if (rmr.awaited_.exchange(false)) rmr.bind_finished_.schedule();
}

void Rmr::wake_waiters() { adapter().loop().notify(); }

Status Rmr::free() {
  DAPPLE_TRY(await_last_bind());
  destroy();
  return kOk;
}

void Rmr::destroy() {
  withdraw();
  set_endpoint(nullptr);
  revoke();
  bind_finished_.cancel();
  wake_waiters();
  pz_.remove_user();
  adapter().count(DCNT_IA_RMR_FREE);
  recycle();
}

Status Rmr::resolve(Pz& pz, const DAT_RMR_TRIPLET& target, DAT_LMR_TRIPLET& segment) {
  const auto use = [&](const Lmr& lmr, const Grant& grant) -> Status {
    if (&lmr.pz() != &pz || !grant.covers(target.virtual_address, target.segment_length)) {
      return {DAT_PROTECTION_VIOLATION, DAT_PROTECTION_RDMA_WRITE};
    }
    if ((grant.rights & DAT_MEM_PRIV_REMOTE_WRITE_FLAG) == 0)
      return {DAT_PRIVILEGES_VIOLATION, DAT_PRIVILEGES_RDMA_WRITE};
    segment = {target.virtual_address, target.segment_length, lmr.local_key()};
    return kOk;
  };
  const os::Guard guard(pz.adapter().memory_lock());
  const auto* holder = static_cast<const Object*>(pz.adapter().regions_by_remote_key().find(target.rmr_context));
  if (holder == nullptr) return {DAT_PROTECTION_VIOLATION, DAT_PROTECTION_RDMA_WRITE};
  if (holder->type() == Lmr::kType) {
    const auto& lmr = *static_cast<const Lmr*>(holder);
    return use(lmr, lmr.grant());
  }
  const auto& rmr = *static_cast<const Rmr*>(holder);
  return use(*rmr.lmr_, rmr.grant_);
}

void Rmr::on_invalidated(DAT_RMR_CONTEXT key) {
  if (scope_ == DAT_RMR_SCOPE_EP && lmr_ != nullptr && grant_.remote_key == key) set_binding(nullptr, {});
}

void Rmr::on_pair_stopped() {
  if (scope_ == DAT_RMR_SCOPE_EP && window_used_) revoke();
}

void Rmr::on_connection_ended() {
  // After a failed bind there is no telling which key the device holds.
  if (last_bind_.exchange(Bind::done) == Bind::failed) revoke();
  set_endpoint(nullptr);
}

void Rmr::set_binding(Lmr* lmr, const Grant& grant) {
  if (lmr != nullptr) lmr->add_binding();
  if (lmr_ != nullptr) lmr_->remove_binding();
  lmr_ = lmr;
  grant_ = grant;
  os::KeyIndex& index = adapter().regions_by_remote_key();
  index.remove(by_key_);
  if (lmr != nullptr) index.add(by_key_, grant.remote_key, static_cast<Object*>(this));
}

void Rmr::set_endpoint(Endpoint* endpoint) {
  const os::Guard guard(adapter().memory_lock());
  os::List<Rmr, Rmr>::remove(*this);
  endpoint_ = endpoint;
  if (endpoint != nullptr) endpoint->rmrs().push_back(*this);
}

void Rmr::revoke() {
  if (window_ != nullptr) transport::destroy(std::exchange(window_, nullptr));
  drop_region(pz_, std::exchange(own_region_, nullptr));
  window_used_ = false;
  const os::Guard guard(adapter().memory_lock());
  set_binding(nullptr, {});
}

}  // namespace dapple
