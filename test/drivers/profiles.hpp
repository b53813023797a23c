// What the shim makes of the guest's device: one profile for each driver and link that doc/hardware.md lists.
// These facts come from the drivers' source, and not from the provider's own table, which they are there to test.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace dapple::test {

// An iWARP profile goes over the guest's software iWARP, and the others over Soft-RoCE.
enum class Fabric { roce, infiniband, iwarp };

enum class LatePosts { as_they_are, refused };

enum class WindowClaims {
  as_they_are,
  none,
  uncounted,   // They work, but max_mw is 0.
  false_ones,  // They are advertised, and cannot be made.
};

struct Profile {
  // Up to any '-', this names the driver's library.
  std::string_view name;
  Fabric fabric = Fabric::roce;
  std::uint32_t inline_bytes = 512;
  bool grants_no_inline = false;  // It accepts any wish, and then copies nothing.
  bool inlines_one_segment = false;
  bool refuses_without_errno = false;
  int segments = 32;
  int request_blocks = 1;
  bool has_shared_queues = true;
  bool resizes = true;
  bool has_atomics = true;
  bool has_datagrams = true;
  WindowClaims windows = WindowClaims::as_they_are;
  LatePosts late_posts = LatePosts::as_they_are;
  bool tells_last_receive = true;
  bool cleans_at_destroy = false;  // And completes what it took from a shared queue only at the last-receive event.
  bool dangles_after_destroy = false;
  bool hides_pinning_errors = false;
  bool reports_message_size = true;
  bool resets_when_absent = false;  // iWARP: a connect to a closed port is accepted, and ends with -ECONNRESET.
};

// clang-format off
inline constexpr Profile kProfiles[] = {
    {.name = "mlx4", .fabric = Fabric::infiniband, .windows = WindowClaims::uncounted, .cleans_at_destroy = true},
    {.name = "mlx5", .segments = 30, .request_blocks = 4, .cleans_at_destroy = true},
    {.name = "mlx5-ib", .fabric = Fabric::infiniband, .segments = 30, .request_blocks = 4, .cleans_at_destroy = true},
    {.name = "irdma", .fabric = Fabric::iwarp, .inline_bytes = 48, .inlines_one_segment = true, .segments = 3,
     .has_shared_queues = false, .resizes = false, .tells_last_receive = false, .resets_when_absent = true},
    {.name = "irdma-roce", .inline_bytes = 101, .inlines_one_segment = true, .segments = 13, .has_shared_queues = false,
     .has_atomics = false, .tells_last_receive = false},
    {.name = "bnxt_re", .inline_bytes = 96, .refuses_without_errno = true, .segments = 6, .resizes = false,
     .windows = WindowClaims::false_ones, .late_posts = LatePosts::refused, .hides_pinning_errors = true},
    {.name = "qedr", .inline_bytes = 256, .segments = 4, .resizes = false, .has_datagrams = false,
     .windows = WindowClaims::none, .tells_last_receive = false, .dangles_after_destroy = true,
     .hides_pinning_errors = true},
    {.name = "cxgb4", .fabric = Fabric::iwarp, .inline_bytes = 80, .segments = 4, .resizes = false,
     .late_posts = LatePosts::refused, .tells_last_receive = false, .dangles_after_destroy = true, .resets_when_absent = true},
    {.name = "hfi1verbs", .fabric = Fabric::infiniband, .grants_no_inline = true, .windows = WindowClaims::none},
    {.name = "erdma", .fabric = Fabric::iwarp, .inline_bytes = 80, .segments = 1, .has_shared_queues = false,
     .resizes = false, .late_posts = LatePosts::refused, .resets_when_absent = true},
    {.name = "mana", .inline_bytes = 0, .has_shared_queues = false, .resizes = false, .has_atomics = false,
     .has_datagrams = false, .windows = WindowClaims::none, .reports_message_size = false},
};
// clang-format on

// The one that DAPPLE_PROFILE names, or null.
inline const Profile* chosen_profile() {
  const char* name = std::getenv("DAPPLE_PROFILE");
  for (const Profile& profile : kProfiles) {
    if (name != nullptr && profile.name == name) return &profile;
  }
  return nullptr;
}

// What a test can make the shim do, by passing it to the shim's function dapple_shim_inject.
enum class Fault { none, failing_poll, hidden_establishment, slow_destruction, stop_at_post };

}  // namespace dapple::test
