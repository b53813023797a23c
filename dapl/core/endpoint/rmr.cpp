#include "dapl/core/endpoint/rmr.hpp"

#include "dapl/core/api/ia.hpp"
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

constexpr std::uint32_t kRemoteWriting = DAT_MEM_PRIV_REMOTE_WRITE_FLAG | DAT_MEM_PRIV_EXTENSION_BASE;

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

}  // namespace

Rmr::Rmr(Pz& pz, DAT_RMR_SCOPE scope) : Object(pz.ia(), kType), pz_(pz), scope_(scope) {}

Status Rmr::create(Pz& pz, DAT_RMR_SCOPE scope, DAT_RMR_HANDLE* handle) {
  if (handle == nullptr) return bad_argument(2);
  const transport::Capabilities& capabilities = pz.ia().capabilities();
  if (!(scope == DAT_RMR_SCOPE_PZ ? capabilities.domain_windows : capabilities.pair_windows)) return kNotSupported;
  Rmr* rmr = make<Rmr>(pz, scope);
  if (rmr == nullptr) return kNoMemory;
  DAPPLE_TRY(rmr->publish_if(transport::create_window(pz.domain(), scope, rmr->window_), handle));
  pz.add_user();
  pz.ia().count(DCNT_IA_RMR_CREATE);
  return kOk;
}

Status Rmr::query(DAT_RMR_PARAM_MASK mask, DAT_RMR_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_RMR_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  DAT_IA_HANDLE adapter = ia().handle();
  const os::Guard guard(ia().memory_lock());
  *result = {.ia_handle = adapter,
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
  Endpoint* endpoint = sibling<Endpoint>(endpoint_handle);
  if (endpoint == nullptr) return Endpoint::kInvalid;
  if (range == nullptr) return bad_argument(3);
  if ((rights & ~Lmr::kAllRights) != 0) return bad_argument(4);
  if (addressing != DAT_VA_TYPE_VA) return addressing == DAT_VA_TYPE_ZB ? kNotSupported : bad_argument(5);
  const bool unbinding = range->segment_length == 0;
  if (key == nullptr && !unbinding) return bad_argument(9);
  DAPPLE_TRY(endpoint->check_bind(pz_, flags));
  DAPPLE_TRY(await_last_bind());

  Lmr* lmr = nullptr;
  Grant grant;
  if (!unbinding) {
    grant = {range->virtual_address, range->segment_length, rights, 0};
    const os::Guard guard(ia().memory_lock());
    lmr = sibling<Lmr>(lmr_handle);
    DAPPLE_TRY(check_binding(lmr, pz_, grant));
    lmr->add_binding();  // So that a memory hook cannot free it meanwhile.
  }
  const Status status = post(*endpoint, lmr, grant, cookie, flags);
  if (lmr != nullptr) {
    const os::Guard guard(ia().memory_lock());
    lmr->remove_binding();
  }
  if (status.ok() && key != nullptr) *key = grant.remote_key;
  return status;
}

Status Rmr::post(Endpoint& endpoint, Lmr* lmr, Grant& grant, DAT_RMR_COOKIE cookie, DAT_COMPLETION_FLAGS flags) {
  if (!endpoint.connected()) return endpoint.post_bind(*this, nullptr, {}, cookie, flags, grant.remote_key);

  // A window for one endpoint is replaced, not invalidated: the peer may have done that, and some devices do not tell.
  const bool replace = window_ == nullptr || (scope_ == DAT_RMR_SCOPE_EP && window_used_);
  transport::Window* window = window_;
  if (replace) DAPPLE_TRY(transport::create_window(pz_.domain(), scope_, window));

  const Lmr* target = lmr != nullptr || scope_ == DAT_RMR_SCOPE_EP ? lmr : lmr_;
  const transport::Binding binding{target == nullptr ? nullptr : target->region(), grant.address,
                                   static_cast<std::uint32_t>(grant.length), grant.rights};
  last_bind_.store(Bind::outstanding);
  const Status status = endpoint.post_bind(*this, window, binding, cookie, flags, grant.remote_key);
  if (status.failed()) {
    last_bind_.store(Bind::done);
    if (replace) transport::destroy(window);
    return status;
  }
  if (replace) drop_window();
  window_ = window;
  window_used_ = target != nullptr;
  if (lmr == nullptr) grant = {};
  set_endpoint(&endpoint);
  const os::Guard guard(ia().memory_lock());
  set_binding(lmr, grant);
  return kOk;
}

Status Rmr::await_last_bind() {
  if (endpoint_ != nullptr && !endpoint_->await_requests([&] { return last_bind_.load() != Bind::outstanding; })) {
    os::log_error("%s: the RMR's last bind is still waiting behind other requests", ia().name());
    return DAT_INVALID_STATE;
  }
  if (last_bind_.load() == Bind::failed) on_connection_ended();
  return kOk;
}

Status Rmr::free() {
  DAPPLE_TRY(await_last_bind());
  destroy();
  return kOk;
}

void Rmr::destroy() {
  withdraw();
  set_endpoint(nullptr);
  drop_window();
  pz_.remove_user();
  ia().count(DCNT_IA_RMR_FREE);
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
  const os::Guard guard(pz.ia().memory_lock());
  for (Object& object : pz.ia().objects(kType)) {
    const auto& rmr = static_cast<Rmr&>(object);
    if (rmr.lmr_ != nullptr && rmr.grant_.remote_key == target.rmr_context) return use(*rmr.lmr_, rmr.grant_);
  }
  for (Object& object : pz.ia().objects(Lmr::kType)) {
    const auto& lmr = static_cast<Lmr&>(object);
    if (lmr.grant().remote_key == target.rmr_context) return use(lmr, lmr.grant());
  }
  return {DAT_PROTECTION_VIOLATION, DAT_PROTECTION_RDMA_WRITE};
}

void Rmr::on_invalidated(DAT_RMR_CONTEXT key) {
  if (scope_ == DAT_RMR_SCOPE_EP && lmr_ != nullptr && grant_.remote_key == key) set_binding(nullptr, {});
}

void Rmr::on_pair_stopped() {
  if (scope_ == DAT_RMR_SCOPE_EP && window_used_) drop_window();
}

void Rmr::on_connection_ended() {
  // After a failed bind there is no telling which key the device holds.
  if (last_bind_.exchange(Bind::done) == Bind::failed) drop_window();
  set_endpoint(nullptr);
}

void Rmr::set_binding(Lmr* lmr, const Grant& grant) {
  if (lmr != nullptr) lmr->add_binding();
  if (lmr_ != nullptr) lmr_->remove_binding();
  lmr_ = lmr;
  grant_ = grant;
}

void Rmr::set_endpoint(Endpoint* endpoint) {
  const os::Guard guard(ia().memory_lock());
  os::List<Rmr, Rmr>::remove(*this);
  endpoint_ = endpoint;
  if (endpoint != nullptr) endpoint->rmrs().push_back(*this);
}

void Rmr::drop_window() {
  if (window_ != nullptr) transport::destroy(std::exchange(window_, nullptr));
  window_used_ = false;
  const os::Guard guard(ia().memory_lock());
  set_binding(nullptr, {});
}

}  // namespace dapple
