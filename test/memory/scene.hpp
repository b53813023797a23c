// What the memory tests share.
#pragma once

#include <dat2/dat_cache.h>

#include <cstdint>

#include "test/support/adapter.hpp"
#include "test/support/settings.hpp"

namespace dapple::test {

inline bool is_embedded() { return adapter_under_test().starts_with("ofa-v2-shm"); }

class Cache {
 public:
  explicit Cache(const Adapter& ia, DAT_VLEN max_bytes = DAT_CACHE_UNLIMITED) {
    REQUIRE_OK(dat_cache_create(ia, ia.pz, max_bytes, &handle_));
  }
  Cache(const Cache&) = delete;
  ~Cache() { dat_cache_destroy(handle_); }

  operator DAT_CACHE_HANDLE() const { return handle_; }

  const DAT_CACHE_REGION* acquire(const void* address, DAT_VLEN length) const {
    const DAT_CACHE_REGION* region = nullptr;
    REQUIRE_OK(dat_cache_acquire(handle_, address, length, DAT_MEM_PRIV_ALL_FLAG, &region));
    return region;
  }
  void release(const DAT_CACHE_REGION* region) const { REQUIRE_OK(dat_cache_release(handle_, region)); }
  // Leaves the range cached and idle.
  void touch(const void* address, DAT_VLEN length) const { release(acquire(address, length)); }

  DAT_CACHE_STATS stats() const {
    DAT_CACHE_STATS stats{};
    REQUIRE_OK(dat_cache_query(handle_, &stats));
    return stats;
  }

 private:
  DAT_CACHE_HANDLE handle_ = nullptr;
};

inline DAT_LMR_HANDLE register_memory(const Adapter& ia, void* memory, size_t length, DAT_LMR_CONTEXT& key) {
  DAT_LMR_HANDLE lmr = DAT_HANDLE_NULL;
  REQUIRE_OK(dat_lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, {.for_va = memory}, length, ia.pz, DAT_MEM_PRIV_ALL_FLAG,
                            DAT_VA_TYPE_VA, &lmr, &key, nullptr, nullptr, nullptr));
  return lmr;
}

inline DAT_LMR_TRIPLET segment(const void* address, size_t length, DAT_LMR_CONTEXT context) {
  return {reinterpret_cast<uintptr_t>(address), static_cast<DAT_SEG_LENGTH>(length), context};
}

}  // namespace dapple::test
