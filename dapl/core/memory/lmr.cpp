#include "dapl/core/memory/lmr.hpp"

#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/adapter.hpp"

namespace dapple {
namespace {

// Finds the memory that a description names.
Status locate(Adapter& adapter, DAT_MEM_TYPE type, const DAT_REGION_DESCRIPTION& description, void*& address,
              DAT_VLEN& length) {
  switch (type) {
    case DAT_MEM_TYPE_VIRTUAL:
      address = description.for_va;
      return kOk;
    case DAT_MEM_TYPE_SHARED_VIRTUAL:
      address = description.for_shared_memory.virtual_address;
      return description.for_shared_memory.shared_memory_id == nullptr ? bad_argument(3) : kOk;
    case DAT_MEM_TYPE_LMR: {
      const Lmr* original = adapter.sibling<Lmr>(description.for_lmr_handle);
      if (original == nullptr) return Lmr::kInvalid;
      address = reinterpret_cast<void*>(original->grant().address);
      length = original->grant().length;
      return kOk;
    }
    default:
      return bad_argument(2);
  }
}

template <typename T>
void give(T* wanted, T value) {
  if (wanted != nullptr) *wanted = value;
}

}  // namespace

Status Lmr::create(Adapter& adapter, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description, DAT_VLEN length,
                   DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE addressing, DAT_LMR_HANDLE* handle,
                   DAT_LMR_CONTEXT* local_key, DAT_RMR_CONTEXT* remote_key, DAT_VLEN* registered_length,
                   DAT_VADDR* registered_address) {
  Pz* pz = adapter.sibling<Pz>(pz_handle);
  if (pz == nullptr) return Pz::kInvalid;
  void* address = nullptr;
  DAPPLE_TRY(locate(adapter, type, description, address, length));
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  if (length == 0) return DAT_LENGTH_ERROR;
  if (address == nullptr) return bad_argument(3);
  if (length > adapter.capabilities().region_size || length > UINTPTR_MAX - start) return bad_argument(4);
  if ((rights & ~kAllRights) != 0) return bad_argument(6);
  if (addressing != DAT_VA_TYPE_VA) return addressing == DAT_VA_TYPE_ZB ? kNotSupported : bad_argument(7);
  if (handle == nullptr) return bad_argument(8);

  std::uint32_t granted = rights;
  if ((rights & (DAT_MEM_PRIV_REMOTE_WRITE_FLAG | DAT_MEM_PRIV_EXTENSION_BASE)) != 0) {
    granted |= DAT_MEM_PRIV_LOCAL_WRITE_FLAG;
  }
  Lmr* lmr = make<Lmr>(adapter, *pz);
  if (lmr == nullptr) return kNoMemory;
  transport::Keys keys{};
  const Status registered = transport::register_region(pz->domain(), address, length, granted, lmr->region_, keys);
  lmr->grant_ = {start, length, rights, keys.remote};
  lmr->local_key_ = keys.local;
  lmr->memory_type_ = type;
  lmr->description_ = description;
  {
    const os::Guard guard(adapter.memory_lock());
    DAPPLE_TRY(lmr->publish_if(registered, handle));
    lmr->index_keys();
    pz->add_user();
  }
  adapter.count(DCNT_IA_LMR_CREATE);
  give(local_key, keys.local);
  give(remote_key, keys.remote);
  give(registered_length, length);
  give<DAT_VADDR>(registered_address, start);
  return kOk;
}

Status Lmr::query(DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM* result) {
  DAPPLE_TRY(check_query(mask, DAT_LMR_FIELD_ALL, result));
  if (result == nullptr) return kOk;
  *result = {.ia_handle = adapter().handle(),
             .mem_type = memory_type_,
             .region_desc = description_,
             .length = grant_.length,
             .pz_handle = &pz_,
             .mem_priv = static_cast<DAT_MEM_PRIV_FLAGS>(grant_.rights),
             .va_type = DAT_VA_TYPE_VA,
             .lmr_context = local_key_,
             .rmr_context = grant_.remote_key,
             .registered_size = grant_.length,
             .registered_address = grant_.address};
  return kOk;
}

Status Lmr::sync(Adapter& adapter, const DAT_LMR_TRIPLET* segments, DAT_VLEN count) {
  if (count != 0 && segments == nullptr) return bad_argument(2);
  const auto is_registered = [&](const DAT_LMR_TRIPLET& segment) {
    const os::Guard guard(adapter.memory_lock());
    const auto* lmr = static_cast<const Lmr*>(adapter.lmrs_by_local_key().find(segment.lmr_context));
    return lmr != nullptr && lmr->grant_.covers(segment.virtual_address, segment.segment_length);
  };
  for (DAT_VLEN i = 0; i < count; ++i) {
    if (segments[i].segment_length != 0 && !is_registered(segments[i])) return bad_argument(2);
  }
  return kOk;
}

void Lmr::index_keys() {
  adapter().lmrs_by_local_key().add(by_local_key_, local_key_, this);
  adapter().regions_by_remote_key().add(by_remote_key_, grant_.remote_key, static_cast<Object*>(this));
}

Status Lmr::free() { return deregister(false); }

void Lmr::destroy() { (void)deregister(true); }

Status Lmr::deregister(bool whatever_happens) {
  Adapter& owner = adapter();
  {
    const os::Guard guard(owner.memory_lock());
    if (!alive()) return kInvalid;
    if (bindings_ != 0) return {DAT_INVALID_STATE, DAT_INVALID_STATE_LMR_IN_USE};
    withdraw();
    owner.lmrs_by_local_key().remove(by_local_key_);
    owner.regions_by_remote_key().remove(by_remote_key_);
    owner.begin_deregistration();
  }
  const Status status = transport::deregister(region_);
  if (status.ok() || whatever_happens) {
    pz_.remove_user();
    owner.count(DCNT_IA_LMR_FREE);
    recycle();
  } else {
    const os::Guard guard(owner.memory_lock());
    publish();
    index_keys();
  }
  owner.end_deregistration();
  return status;
}

}  // namespace dapple
