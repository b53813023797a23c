#pragma once

#include <atomic>

#include "dapl/core/object/object.hpp"
#include "dapl/transport/data_path.hpp"

namespace dapple {

// A protection zone.
class Pz : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_PZ;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_PZ};

  explicit Pz(Adapter& adapter) : Object(adapter, kType) {}

  static Status create(Adapter& adapter, DAT_PZ_HANDLE* handle);
  Status query(DAT_PZ_PARAM_MASK mask, DAT_PZ_PARAM* result);
  Status free();
  void destroy();

  transport::Domain& domain() { return *domain_; }
  void add_user() { users_.fetch_add(1); }
  // A memory hook may call this.
  void remove_user() { users_.fetch_sub(1); }

 private:
  transport::Domain* domain_ = nullptr;
  std::atomic<int> users_{0};
};

}  // namespace dapple
