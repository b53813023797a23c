#include "dapl/core/memory/pz.hpp"

#include "dapl/core/object/adapter.hpp"

namespace dapple {

Status Pz::create(Adapter& adapter, DAT_PZ_HANDLE* handle) {
  if (handle == nullptr) return bad_argument(2);
  Pz* pz = make<Pz>(adapter);
  if (pz == nullptr) return kNoMemory;
  DAPPLE_TRY(pz->publish_if(transport::create_domain(adapter.device(), pz->domain_), handle));
  adapter.count(DCNT_IA_PZ_CREATE);
  return kOk;
}

Status Pz::query(DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_PZ_FIELD_ALL, result));
  if (result != nullptr) *result = {adapter().handle()};
  return kOk;
}

Status Pz::free() {
  if (users_.load() != 0) return {DAT_INVALID_STATE, DAT_INVALID_STATE_PZ_IN_USE};
  destroy();
  return kOk;
}

void Pz::destroy() {
  withdraw();
  transport::destroy(domain_);
  adapter().count(DCNT_IA_PZ_FREE);
  recycle();
}

}  // namespace dapple
