// The functions of dat_cache.h: they check their arguments, and do the work that needs no call to the provider.
#include "dat/providers/exported.hpp"

#include <algorithm>
#include <optional>

#include "dat/cache/cache.hpp"

namespace {

using dapple::cache::Cache;
using dapple::cache::Entry;
using dapple::cache::failure;
using dapple::cache::Ledger;
using dapple::cache::Range;
using dapple::registry::bad_argument;

constexpr DAT_RETURN kSuccess = DAT_SUCCESS;
constexpr DAT_RETURN kMiss = failure(DAT_NAME_NOT_FOUND);

// Empty if `length` is zero. A range that would wrap around is cut at the end of the address space.
std::optional<Range> range_of(const void* address, DAT_VLEN length) {
  if (length == 0) return std::nullopt;
  const std::uint64_t first = reinterpret_cast<std::uintptr_t>(address);
  return Range{first, first + std::min<std::uint64_t>(length - 1, UINT64_MAX - first)};
}

bool is_a(DAT_HANDLE handle, DAT_HANDLE_TYPE expected) {
  DAT_HANDLE_TYPE type{};
  return dat_get_handle_type(handle, &type) == DAT_SUCCESS && type == expected;
}

DAT_RETURN check_request(const void* address, DAT_VLEN length, const DAT_CACHE_REGION** region) {
  if (address == nullptr) return bad_argument(DAT_INVALID_ARG2);
  if (length == 0 || range_of(address, length)->size() != length) return bad_argument(DAT_INVALID_ARG3);
  return region == nullptr ? bad_argument(DAT_INVALID_ARG5) : kSuccess;
}

[[gnu::always_inline]] inline DAT_RETURN look_up(Ledger& ledger, Range range, DAT_MEM_PRIV_FLAGS rights,
                                                 const DAT_CACHE_REGION*& region) {
  const Entry* entry = ledger.hold_covering(range, rights);
  if (entry == nullptr) return kMiss;
  region = &entry->region;
  return kSuccess;
}

}  // namespace

DAT_RETURN dat_cache_create(DAT_IA_HANDLE ia, DAT_PZ_HANDLE pz, DAT_VLEN max_bytes, DAT_CACHE_HANDLE* cache) {
  if (!is_a(ia, DAT_HANDLE_TYPE_IA)) return dapple::registry::kBadIa;
  if (!is_a(pz, DAT_HANDLE_TYPE_PZ)) return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_PZ);
  if (max_bytes == 0) return bad_argument(DAT_INVALID_ARG3);
  if (cache == nullptr) return bad_argument(DAT_INVALID_ARG4);
  return Cache::create(ia, pz, max_bytes, *cache);
}

DAT_RETURN dat_cache_destroy(DAT_CACHE_HANDLE cache) { return Cache::at(cache).destroy(cache); }

DAT_RETURN dat_cache_acquire(DAT_CACHE_HANDLE cache, const void* address, DAT_VLEN length,
                             DAT_MEM_PRIV_FLAGS privileges, const DAT_CACHE_REGION** region) {
  if (const DAT_RETURN result = check_request(address, length, region); result != kSuccess) return result;
  const Range range = *range_of(address, length);
  const DAT_RETURN result = Cache::at(cache).with_ledger(
      cache, [&](Ledger& ledger) { return ledger.has_stale() ? kMiss : look_up(ledger, range, privileges, *region); });
  return result == kMiss ? Cache::at(cache).acquire_slowly(cache, range, privileges, *region) : result;
}

DAT_RETURN dat_cache_find(DAT_CACHE_HANDLE cache, const void* address, DAT_VLEN length, DAT_MEM_PRIV_FLAGS privileges,
                          const DAT_CACHE_REGION** region) {
  if (const DAT_RETURN result = check_request(address, length, region); result != kSuccess) return result;
  return Cache::at(cache).with_ledger(cache, [&](Ledger& ledger) {
    const DAT_RETURN result = look_up(ledger, *range_of(address, length), privileges, *region);
    if (result == kMiss) ledger.count_miss();
    return result;
  });
}

DAT_RETURN dat_cache_find_overlapping(DAT_CACHE_HANDLE cache, const void* address, DAT_VLEN length, DAT_COUNT capacity,
                                      const DAT_CACHE_REGION* regions[], DAT_COUNT* count) {
  if (capacity < 0) return bad_argument(DAT_INVALID_ARG4);
  if (regions == nullptr && capacity != 0) return bad_argument(DAT_INVALID_ARG5);
  if (count == nullptr) return bad_argument(DAT_INVALID_ARG6);
  return Cache::at(cache).with_ledger(cache, [&](Ledger& ledger) {
    const std::optional<Range> range = range_of(address, length);
    const std::span room(regions, static_cast<std::size_t>(capacity));
    *count = range ? static_cast<DAT_COUNT>(ledger.hold_overlapping(*range, room)) : 0;
    return *count > capacity ? failure(DAT_LENGTH_ERROR) : kSuccess;
  });
}

DAT_RETURN dat_cache_release(DAT_CACHE_HANDLE cache, const DAT_CACHE_REGION* region) {
  return Cache::at(cache).with_ledger(cache, [&](Ledger& ledger) {
    const bool could_be_ours = region != nullptr && reinterpret_cast<std::uintptr_t>(region) % alignof(Entry) == 0;
    if (!could_be_ours || !ledger.is_held(Entry::of(*region))) return failure(DAT_INVALID_HANDLE, DAT_INVALID_HANDLE2);
    ledger.release(Entry::of(*region));
    return kSuccess;
  });
}

DAT_RETURN dat_cache_invalidate(DAT_CACHE_HANDLE cache, const void* address, DAT_VLEN length) {
  return Cache::at(cache).with_ledger(cache, [&](Ledger& ledger) {
    if (const std::optional<Range> range = range_of(address, length)) ledger.invalidate(*range);
    return kSuccess;
  });
}

DAT_RETURN dat_cache_flush(DAT_CACHE_HANDLE cache) { return Cache::at(cache).flush(cache); }

DAT_RETURN dat_cache_query(DAT_CACHE_HANDLE cache, DAT_CACHE_STATS* stats) {
  if (stats == nullptr) return bad_argument(DAT_INVALID_ARG2);
  return Cache::at(cache).with_ledger(cache, [&](const Ledger& ledger) {
    *stats = ledger.stats();
    return kSuccess;
  });
}
