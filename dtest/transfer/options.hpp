// dtest's command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dtest/common/queue.hpp"

namespace dapple::tools {

inline constexpr std::uint16_t kDefaultPort = 15828;

// Where DAPL's programs listen and connect.
inline constexpr DAT_CONN_QUAL kClassicQualifier = 45248;

inline constexpr std::uint32_t kMostConnections = 65535;
inline constexpr std::uint32_t kMostBurst = 4096;
inline constexpr std::uint32_t kMostBytes = 1U << 30;

enum class Role { server, client, self, help };
enum class Mode { sizes, classic, connect, atomic, srq, datagram };

const char* mode_name(Mode mode);

// What to run. A client passes its plan to the server, unless that is DAPL's dtest.
struct Plan {
  std::optional<Mode> mode;  // Empty if no flag settles it.
  std::optional<Waiting> waiting;
  std::optional<std::uint32_t> bytes;
  std::optional<std::uint64_t> count;
  std::optional<Seconds> duration;
  std::uint32_t accept_delay = 0;

  std::optional<std::uint32_t> connections;
  std::uint32_t burst = 1;
  bool datagrams = false;
  bool spread = false;
  bool unshared = false;
  bool immediate = false;

  std::uint32_t signal_every = 10;
  std::uint32_t size_step = 0;
  bool one_way = false;
  bool write_only = false;
  bool write_ping_pong = false;
  bool echo_data = false;
  bool all_sizes = false;

  // The flags that give this plan.
  std::vector<std::string> words;
};

struct Options {
  Role role = Role::server;
  std::string host;
  std::string adapter;  // Empty to choose one.
  std::uint16_t port = kDefaultPort;
  Seconds timeout = 100;
  bool json = false;
  bool call_times = false;
  bool counters = false;
  bool verbose = false;
  // Whether DAPL's dtest would take this command line too.
  bool has_only_old_flags = true;
  // What a server says when it is ready, for the scripts that were written for DAPL's programs.
  std::string ready_text = "The server is waiting for its client";
  Plan plan;
  std::vector<std::string> warnings;
};

// Throws UsageError.
Options parse_options(const std::vector<std::string>& words);

extern const char* const kDtestHelp;

}  // namespace dapple::tools
