// DAT handles that free themselves. Each converts to the plain handle, so it can be passed to any DAT call.
#pragma once

#include <utility>

#include "test/support/result.hpp"

namespace dapple::test {

template <DAT_RETURN (*Free)(DAT_HANDLE)>
class Owned {
 public:
  Owned() = default;
  explicit Owned(DAT_HANDLE handle) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(other.release()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  // What cannot be freed yet goes when its adapter closes.
  ~Owned() {
    if (handle_ != DAT_HANDLE_NULL) Free(handle_);
  }

  operator DAT_HANDLE() const { return handle_; }
  DAT_HANDLE get() const { return handle_; }

  // For the output parameter of a create call.
  DAT_HANDLE* out() { return &handle_; }

  DAT_HANDLE release() { return std::exchange(handle_, DAT_HANDLE_NULL); }

  // Keeps the handle if the call fails.
  DAT_RETURN free() {
    const DAT_RETURN result = Free(handle_);
    if (result == DAT_SUCCESS) release();
    return result;
  }

 private:
  DAT_HANDLE handle_ = DAT_HANDLE_NULL;
};

using Cno = Owned<dat_cno_free>;
#if DAT_VERSION_MAJOR > 1
using Csp = Owned<dat_csp_free>;
#endif
using Ep = Owned<dat_ep_free>;
using Evd = Owned<dat_evd_free>;
using Lmr = Owned<dat_lmr_free>;
using Psp = Owned<dat_psp_free>;
using Pz = Owned<dat_pz_free>;
using Rmr = Owned<dat_rmr_free>;
using Rsp = Owned<dat_rsp_free>;
using Srq = Owned<dat_srq_free>;

}  // namespace dapple::test
