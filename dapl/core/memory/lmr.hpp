#pragma once

#include <cstdint>

#include "dapl/core/object/object.hpp"
#include "dapl/transport/data_path.hpp"
#include "dat/os/heap/key_index.hpp"

namespace dapple {

class Pz;

// A range of addresses, and what may be done to it under a key.
struct Grant {
  bool covers(DAT_VADDR start, DAT_VLEN bytes) const {
    return start >= address && bytes <= length && start - address <= length - bytes;
  }

  DAT_VADDR address = 0;
  DAT_VLEN length = 0;
  std::uint32_t rights = 0;
  DAT_RMR_CONTEXT remote_key = 0;
};

// A local memory region.
class Lmr : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_LMR;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_LMR};
  static constexpr std::uint32_t kAllRights = DAT_MEM_PRIV_ALL_FLAG | DAT_MEM_PRIV_EXTENSION_BASE;

  Lmr(Adapter& adapter, Pz& pz) : Object(adapter, kType), pz_(pz) {}

  static Status create(Adapter& adapter, DAT_MEM_TYPE type, DAT_REGION_DESCRIPTION description, DAT_VLEN length,
                       DAT_PZ_HANDLE pz_handle, DAT_MEM_PRIV_FLAGS rights, DAT_VA_TYPE addressing,
                       DAT_LMR_HANDLE* handle, DAT_LMR_CONTEXT* local_key, DAT_RMR_CONTEXT* remote_key,
                       DAT_VLEN* registered_length, DAT_VADDR* registered_address);
  Status query(DAT_LMR_PARAM_MASK mask, DAT_LMR_PARAM* result);
  // For both directions. Memory is coherent wherever this library runs, so it only checks the segments.
  static Status sync(Adapter& adapter, const DAT_LMR_TRIPLET* segments, DAT_VLEN count);

  // These two may run in a memory hook, so they take only leaf locks.
  Status free();
  void destroy();

  const Pz& pz() const { return pz_; }
  const Grant& grant() const { return grant_; }
  DAT_LMR_CONTEXT local_key() const { return local_key_; }
  transport::Region* region() const { return region_; }
  // Under the memory lock.
  void add_binding() { ++bindings_; }
  void remove_binding() { --bindings_; }

 private:
  Status deregister(bool whatever_happens);
  // Under the memory lock.
  void index_keys();

  Pz& pz_;
  transport::Region* region_ = nullptr;
  Grant grant_;
  DAT_LMR_CONTEXT local_key_ = 0;
  os::KeyIndex::Entry by_local_key_;
  os::KeyIndex::Entry by_remote_key_;
  int bindings_ = 0;
  DAT_MEM_TYPE memory_type_ = DAT_MEM_TYPE_VIRTUAL;
  DAT_REGION_DESCRIPTION description_{};
};

}  // namespace dapple
