// Loads libdat2, opens and closes an adapter and unloads it again, a thousand times, as closed MPIs do a few times.
// This program does not link libdat2.
#include <dat2/dat_heap.h>
#include <dlfcn.h>
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>

#include "test/memory/footprint.hpp"
#include "test/support/patience.hpp"
#include "test/support/settings.hpp"

namespace {

using dapple::test::process_status;
using dapple::test::require;
using dapple::test::required_variable;
using Footprint = std::map<std::string, long>;

constexpr int kRounds = 1000;
// A freed handle's slot is not reused until 1,024 more have been freed, so the slots grow until then.
constexpr int kRoundsToSettle = 1100;

std::string library_path() { return required_variable("DAPPLE_BUILD") + "/.libs/libdat2.so.2"; }

#define CALL(function, ...) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))(__VA_ARGS__)

struct PrivateHeaps {
  long registry = 0;
  long provider = 0;
};

PrivateHeaps one_round() {
  void* library = dlopen(library_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  require(library != nullptr, "cannot load " + library_path());
  DAT_IA_HANDLE ia = DAT_HANDLE_NULL;
  DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
  require(CALL(dat_ia_openv, required_variable("DAPPLE_IA").data(), 8, &async_evd, &ia, DAT_VERSION_MAJOR,
               DAT_VERSION_MINOR, DAT_FALSE) == DAT_SUCCESS,
          "dat_ia_open failed");

  PrivateHeaps heaps;
  DAT_PROVIDER_ATTR provider{};
  CALL(dat_ia_query, ia, &async_evd, 0, nullptr, DAT_PROVIDER_FIELD_ALL, &provider);
  for (DAT_COUNT i = 0; i < provider.num_provider_specific_attr; ++i) {
    const DAT_NAMED_ATTR& attribute = provider.provider_specific_attr[i];
    if (attribute.name == std::string("DAPL_HEAP_IN_USE")) heaps.provider = std::stol(attribute.value);
  }
  require(heaps.provider > 0, "the provider does not report its heap");
  require(CALL(dat_ia_close, ia, DAT_CLOSE_GRACEFUL_FLAG) == DAT_SUCCESS, "dat_ia_close failed");

  DAT_HEAP_USAGE usage{};
  require(CALL(dat_heap_query, &usage) == DAT_SUCCESS, "dat_heap_query failed");
  heaps.registry = static_cast<long>(usage.bytes_in_use);
  require(dlclose(library) == 0, "dlclose failed");
  return heaps;
}

// The kernel goes on counting a thread for a moment after it has been joined.
long count_lasting_threads() {
  (void)dapple::test::eventually([] { return process_status("Threads") == 1; }, std::chrono::seconds(10));
  return process_status("Threads");
}

Footprint footprint_after(int rounds) {
  PrivateHeaps heaps;
  for (int round = 0; round < rounds; ++round) heaps = one_round();
  const auto process_heap = static_cast<long>(mallinfo2().uordblks);
  return {{"process-heap-bytes", process_heap},
          {"registry-heap-bytes", heaps.registry},
          {"provider-heap-bytes", heaps.provider},
          {"address-space-kib", process_status("VmSize")},
          {"descriptors", dapple::test::count_descriptors()},
          {"threads", count_lasting_threads()}};
}

// glibc counts the freed blocks in its caches as in use. Losing even its smallest block each round would be 32 bytes.
long allowance_for(const std::string& resource) { return resource == "process-heap-bytes" ? 8 * kRounds : 0; }

}  // namespace

int main() try {
  require(dlopen(library_path().c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr, "libdat2 is loaded from the start");
  const Footprint before = footprint_after(kRoundsToSettle);
  Footprint after = footprint_after(kRounds);
  int failures = 0;
  for (const auto& [resource, amount] : before) {
    const bool grew = after[resource] > amount + allowance_for(resource);
    std::printf("%s %s: from %ld to %ld\n", grew ? "FAIL" : "PASS", resource.c_str(), amount, after[resource]);
    failures += grew;
  }
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::printf("FAIL rounds: %s\n", error.what());
  return 1;
}
