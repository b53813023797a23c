#include "dapl/shm/connect/device.hpp"

#include <arpa/inet.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "dapl/shm/engine/completion_queue.hpp"
#include "dapl/shm/engine/domain.hpp"
#include "dapl/shm/engine/queue_pair.hpp"
#include "dapl/transport/shortage.hpp"
#include "dat/os/base/environment.hpp"
#include "dat/os/base/log.hpp"
#include "dat/os/heap/heap.hpp"
#include "dat/os/host/parameters.hpp"

namespace dapple::transport {
namespace {

constexpr int kDeepestQueue = 1 << 16;

// The parameter's first word. A port may follow, and means nothing here.
Status choose_address(const Opening& opening, const Host& host, os::Address& address) {
  const os::Parameters given(opening.parameters);
  const char* word = given.word;
  address = host.own_loopback();
  if (word[0] == '\0') return kOk;
  const char* why = "";
  const std::optional<os::InterfaceAddress> found = os::resolve_local(word, &why);
  if (!found) {
    os::log_error("%s: cannot use \"%s\": %s", opening.name, word, why);
    return {DAT_INVALID_ADDRESS, DAT_INVALID_ADDRESS_UNREACHABLE};
  }
  // Every host has the usual loopback names, but a number of the user's own choice is kept.
  in_addr typed{};
  const bool chosen = inet_pton(AF_INET, word, &typed) == 1 && typed.s_addr != htonl(INADDR_LOOPBACK);
  if (chosen || !found->address.is_loopback()) address = found->address;
  return kOk;
}

Capabilities describe(const Device& device, std::uint32_t key_slots) {
  Capabilities all{};
  all.provider = "SHM";
  all.device = all.driver = "shm";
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
  const auto keys = static_cast<int>(KeyTable::most_keys(key_slots));
  all.windows = keys / 4;
  // A window that is bound again has two keys for a moment.
  all.regions = keys - 1 - all.windows;
  // Each of these holds a descriptor, so the process's limit may come first.
  all.completion_queues = all.queue_pairs = 1 << 14;
  all.completion_entries = 1 << 20;
  all.queue_depth = all.shared_depth = kDeepestQueue;
  all.segments = all.read_segments = all.shared_segments = kMostSegments;
  // Reads only queue, so any number would do.
  all.reads_in = all.reads_out = 128;
  all.domain_windows = all.pair_windows = all.windows_keep_bounds = true;
  all.shared_resize = all.atomics = all.immediate = true;
  return all;
}

}  // namespace

Status open_device(const Opening& opening, Device*& device, Capabilities& capabilities) {
  const bool direct = os::number_variable("DAPL_SHM_DIRECT", 0, 1).value_or(1) != 0;
  os::Owned<Device> made = os::Make<Device>{}(opening, direct);
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(made->host.open());
  DAPPLE_TRY(choose_address(opening, made->host, made->address));

  // A file size limit leaves fewer keys. One that leaves no room for a connection is better reported now.
  const std::uint32_t key_slots = key_slots_in(std::max<std::uint64_t>(largest_shared_memory(), sizeof(ChannelMemory)));
  const std::size_t size = std::max(directory_size(key_slots), sizeof(ChannelMemory));
  DAPPLE_TRY(create_shared_memory("dapple-directory", size, made->directory_memory));
  name_directory_thread(made->directory_memory.get(), opening.loop.thread_id());
  DAPPLE_TRY(made->directory.map(made->directory_memory.get(), 0, size, PROT_READ | PROT_WRITE));
  DAPPLE_TRY(made->engines.start(*made->directory.as<Directory>(), key_slots));

  capabilities = describe(*made, key_slots);
  device = made.release();
  return kOk;
}

void close(Device* device) { os::destroy(device); }

Status create_domain(Device& device, Domain*& domain) {
  domain = os::Make<Domain>{}(Domain{device.engines, ++device.last_domain}).release();
  return domain != nullptr ? kOk : kNoMemory;
}

Status create_completion_queue(Device& device, int /*entries*/, Callback<> /*overrun*/, CompletionQueue*& queue) {
  os::Owned<CompletionQueue> made = os::Make<CompletionQueue>{}(device.engines.first());
  if (made == nullptr) return kNoMemory;
  if (!made->signal.open()) return report_shortage("make a completion queue", device.name);
  queue = made.release();
  return kOk;
}

Status create_shared_queue(Domain& domain, int depth, int segments, Callback<> low, SharedQueue*& queue) {
  os::Owned<SharedQueue> made = os::Make<SharedQueue>{}(domain.engines.first(), segments, low);
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(made->pool.grow(depth));
  queue = made.release();
  return kOk;
}

Status create_queue_pair(Domain& domain, const QueuePairShape& shape, Callback<PairEvent> observer, QueuePair*& pair) {
  if (shape.datagram) return kNotSupported;
  os::Owned<QueuePair> made = os::Make<QueuePair>{}(domain.engines.engine_for(shape), domain, shape, observer);
  if (made == nullptr) return kNoMemory;
  DAPPLE_TRY(made->create(shape));
  pair = made.release();
  return kOk;
}

}  // namespace dapple::transport
