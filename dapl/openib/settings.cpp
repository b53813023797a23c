#include "dapl/openib/settings.hpp"

#include <strings.h>

#include <climits>
#include <initializer_list>

#include "dapl/transport/data_path.hpp"
#include "dat/os/base/log.hpp"

namespace dapple::transport {
namespace {

Deregistration read_deregistration() {
  const char* word = os::variable("DAPL_LMR_FREE");
  if (word == nullptr) return Deregistration::direct;
  for (const Deregistration mode : {Deregistration::direct, Deregistration::verbs, Deregistration::deferred}) {
    if (strcasecmp(word, name_of(mode)) == 0) return mode;
  }
  os::log_error("ignoring DAPL_LMR_FREE=%s: expected direct, verbs or deferred", word);
  return Deregistration::direct;
}

std::optional<int> read_mtu() {
  const std::optional<int> bytes = setting<int>("DAPL_IB_MTU", 256, 4096);
  if (!bytes || (*bytes & (*bytes - 1)) == 0) return bytes;
  os::log_error("ignoring DAPL_IB_MTU=%d: expected 256, 512, 1024, 2048 or 4096", *bytes);
  return std::nullopt;
}

}  // namespace

Settings Settings::read() {
  return {.inline_bytes = setting<std::uint32_t>("DAPL_MAX_INLINE", 0, 65535).value_or(kInlineBytes),
          .deepest_queue = setting<int>("DAPL_WR_MAX", 1, INT_MAX - 1).value_or(INT_MAX - 1),
          .mtu_bytes = read_mtu(),
          .partition_key = setting<std::uint16_t>("DAPL_IB_PKEY", 0, 0xffff).value_or(0),
          .ack_timer = setting<std::uint8_t>("DAPL_ACK_TIMER", 0, 31),
          .ack_retries = setting<std::uint8_t>("DAPL_ACK_RETRY", 0, 7).value_or(7),
          .rnr_timer = setting<std::uint8_t>("DAPL_RNR_TIMER", 0, 31).value_or(12),
          .rnr_retries = setting<std::uint8_t>("DAPL_RNR_RETRY", 0, 7).value_or(7),
          .deregistration = read_deregistration()};
}

const char* name_of(Deregistration mode) {
  if (mode == Deregistration::direct) return "direct";
  return mode == Deregistration::verbs ? "verbs" : "deferred";
}

}  // namespace dapple::transport
