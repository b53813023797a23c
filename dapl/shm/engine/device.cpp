#include "dapl/shm/engine/device.hpp"

#include <sys/mman.h>

#include <cstdio>
#include <cstring>

#include "dat/os/base/environment.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/host/parameters.hpp"

namespace dapple::transport {
namespace {

constexpr int kWindows = 1 << 16;
constexpr int kDeepestQueue = 1 << 16;

// The parameter's first word. A port may follow, and means nothing here.
Status choose_address(const Opening& opening, os::Address& address) {
  const os::Parameters given(opening.parameters);
  const char* word = given.word;
  address = os::Address::loopback();
  if (word[0] == '\0') return kOk;
  const char* why = "";
  const std::optional<os::InterfaceAddress> found = os::resolve_local(word, &why);
  if (!found) {
    os::log_error("%s: cannot use \"%s\": %s", opening.name, word, why);
    return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE};
  }
  address = found->address;
  return kOk;
}

Capabilities describe(const Device& device) {
  Capabilities all{};
  all.provider = "SHM";
  all.device = "shm";
  all.port_state = "ACTIVE";
  all.deregistration = "direct";
  all.address = device.address;
  all.gid[10] = all.gid[11] = 0xff;
  std::memcpy(all.gid + 12, &device.address.v4.sin_addr, 4);
  all.port = 1;
  all.mtu = 4096;

  all.connect_data = all.accept_data = all.reject_data = kMostPrivateData;
  all.message_size = 1U << 31;
  all.region_size = SIZE_MAX;
  all.domains = all.shared_queues = 1 << 16;
  all.regions = static_cast<int>(kGrants) - 1 - kWindows;
  all.windows = kWindows;
  // Each of these holds a descriptor, so the process's limit may come first.
  all.completion_queues = all.queue_pairs = 1 << 14;
  all.completion_entries = 1 << 20;
  all.queue_depth = all.shared_depth = kDeepestQueue;
  all.segments = all.read_segments = all.shared_segments = kMostSegments;
  // Reads only queue, so any number would do.
  all.reads_in = all.reads_out = 128;
  all.domain_windows = all.pair_windows = all.shared_resize = all.atomics = all.immediate = true;
  return all;
}

}  // namespace

Status open_device(const Opening& opening, Device*& device, Capabilities& capabilities) {
  os::Owned<Device> made = os::Make<Device>{}(opening.loop);
  if (made == nullptr) return kNoMemory;
  std::snprintf(made->name, sizeof made->name, "%s", opening.name);
  DAPPLE_TRY(choose_address(opening, made->address));
  made->direct = os::number_variable("DAPL_SHM_DIRECT", 0, 1).value_or(1) != 0;
  made->checks_rights = page_allows(made.get(), kLocalWrite);

  DAPPLE_TRY(create_shared_memory("dapple-directory", sizeof(Directory), made->directory_memory));
  DAPPLE_TRY(made->directory.map(made->directory_memory.get(), 0, sizeof(Directory), PROT_READ | PROT_WRITE));
  Directory& directory = *made->directory.as<Directory>();
  made->keys.publish_in(directory.bulletin);
  made->engine.start(directory);

  capabilities = describe(*made);
  device = made.release();
  return kOk;
}

void close(Device* device) { os::destroy(device); }

}  // namespace dapple::transport
