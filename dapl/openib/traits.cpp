#include "dapl/openib/traits.hpp"

#include <dlfcn.h>

#include <cstring>
#include <string_view>

namespace dapple::transport {
namespace {

// Each is named as its library in rdma-core is.
// clang-format off
constexpr Traits kDrivers[] = {
    {.driver = "mlx4", .deregisters_plainly = true, .windows = Windows::bounded, .always_resizes = true,
     .gathers_inline = true, .takes_late_posts = true},
    {.driver = "mlx5", .deregisters_plainly = true, .windows = Windows::bounded, .always_resizes = true,
     .gathers_inline = true, .request_blocks = 4, .takes_late_posts = true},
    {.driver = "irdma", .deregisters_plainly = true, .windows = Windows::bounded, .takes_late_posts = true,
     .tells_last_receive = false},
    {.driver = "i40iw", .deregisters_plainly = true, .windows = Windows::absent},
    {.driver = "bnxt_re", .deregisters_plainly = true, .hides_pinning_errors = true, .windows = Windows::absent,
     .gathers_inline = true},
    {.driver = "qedr", .deregisters_plainly = true, .hides_pinning_errors = true, .windows = Windows::absent,
     .gathers_inline = true, .takes_late_posts = true, .tells_last_receive = false},
    // Its deregistration also clears an entry in a table that nothing reads.
    {.driver = "cxgb4", .deregisters_plainly = true, .windows = Windows::absent, .gathers_inline = true,
     .tells_last_receive = false},
    {.driver = "hfi1verbs", .deregisters_plainly = true, .windows = Windows::absent, .always_resizes = true,
     .takes_late_posts = true},
    {.driver = "ipathverbs", .deregisters_plainly = true, .windows = Windows::absent, .always_resizes = true,
     .takes_late_posts = true},
    {.driver = "erdma", .deregisters_plainly = true, .windows = Windows::absent, .gathers_inline = true},
    {.driver = "mana", .deregisters_plainly = true, .windows = Windows::absent},
    {.driver = "hns", .deregisters_plainly = true},
    {.driver = "ionic", .deregisters_plainly = true},
    {.driver = "mthca", .deregisters_plainly = true},
    {.driver = "ocrdma", .deregisters_plainly = true},
    {.driver = "vmw_pvrdma", .deregisters_plainly = true},
    {.driver = "siw", .deregisters_plainly = true, .checks_read_buffers = false, .windows = Windows::absent,
     .gathers_inline = true, .needs_a_segment = true, .takes_only_plain_reads = true, .overtakes_reads = true,
     .misses_solicitations = true, .first_queue_entries = 32768, .connects_within_call = true, .takes_late_posts = true,
     .flushes_at_once = true, .tells_last_receive = false},
    {.driver = "rxe", .deregisters_plainly = true, .always_resizes = true, .gathers_inline = true,
     .most_ack_retries = 6, .takes_late_posts = true},
};
// clang-format on

constexpr Traits kUnknown;

}  // namespace

// A device can be renamed, and one vendor has several drivers. The library that serves it is what decides its habits.
const Traits& traits_of(const ibv_context& context) {
  Dl_info found{};
  if (dladdr(reinterpret_cast<void*>(context.ops.post_send), &found) == 0) return kUnknown;
  const char* slash = std::strrchr(found.dli_fname, '/');
  const char* file = slash != nullptr ? slash + 1 : found.dli_fname;
  if (std::strncmp(file, "lib", 3) != 0) return kUnknown;
  // As in "libmlx5.so.1" and "librxe-rdmav34.so".
  const std::string_view driver(file + 3, std::strcspn(file + 3, ".-"));
  for (const Traits& traits : kDrivers) {
    if (driver == traits.driver) return traits;
  }
  return kUnknown;
}

}  // namespace dapple::transport
