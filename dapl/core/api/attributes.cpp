#include "dapl/core/api/attributes.hpp"

#include <dat2/dat_ib_extensions.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <span>

#include "dat/os/heap/heap.hpp"

namespace dapple {
namespace {

DAT_BOOLEAN boolean(bool value) { return value ? DAT_TRUE : DAT_FALSE; }
const char* word(bool value) { return value ? "TRUE" : "FALSE"; }

void write_number(NamedAttributes::Number& text, std::size_t value) { std::snprintf(text, sizeof text, "%zu", value); }

// As 0123:4567:...
void write_groups(char* text, std::span<const std::uint8_t> bytes) {
  for (std::size_t i = 0; i < bytes.size(); i += 2, text += 5) {
    std::snprintf(text, 5, "%02x%02x", bytes[i], bytes[i + 1]);
    if (i + 2 < bytes.size()) text[4] = ':';
  }
}

}  // namespace

void NamedAttributes::describe(const transport::Capabilities& capabilities) {
  write_groups(node_guid, capabilities.node_guid);
  write_groups(gid, capabilities.gid);
  write_number(mtu, static_cast<std::size_t>(capabilities.mtu));
  write_number(port, static_cast<std::size_t>(capabilities.port));
  const DAT_NAMED_ATTR all[] = {
      {"DAT_IB_PROVIDER_NAME", capabilities.provider},
      {"DAT_IB_DEVICE_NAME", capabilities.device},
      {"DAT_IB_CONNECTIVITY_MODE", "DIRECT"},
      {"DAT_IB_RDMA_READ", word(capabilities.reads_out > 0)},
      {"DAT_IB_NODE_GUID", node_guid},
      {"DAT_IB_GID", gid},
      {"DAT_IB_TRANSPORT_MTU", mtu},
      {"DAT_IB_PORT_STATUS", capabilities.port_state},
      {"DAT_IB_PORT_NUMBER", port},
      {"DAT_EXTENSION_INTERFACE", "TRUE"},
      {DAT_IB_ATTR_FETCH_AND_ADD, word(capabilities.atomics)},
      {DAT_IB_ATTR_CMP_AND_SWAP, word(capabilities.atomics)},
      {DAT_IB_ATTR_IMMED_DATA, word(capabilities.immediate)},
      {DAT_IB_ATTR_UD, word(capabilities.datagrams)},
      {DAT_IB_ATTR_COUNTERS, "TRUE"},
      {"DAPL_DRIVER", capabilities.driver},
      {"DAPL_LMR_FREE", capabilities.deregistration},
      {"DAPL_HEAP_IN_USE", heap_in_use},
      {"DAPL_HEAP_PEAK", heap_peak},
  };
  static_assert(std::size(all) == kCount);
  std::copy_n(all, kCount, list);
}

void describe_adapter(const transport::Capabilities& capabilities, DAT_IA_ADDRESS_PTR address, DAT_IA_ATTR& result) {
  result = {};
  std::snprintf(result.adapter_name, sizeof result.adapter_name, "%s", capabilities.device);
  if (capabilities.vendor_id != 0) {
    std::snprintf(result.vendor_name, sizeof result.vendor_name, "0x%06x", capabilities.vendor_id);
  } else {
    std::snprintf(result.vendor_name, sizeof result.vendor_name, "Dapple");
  }
  result.hardware_version_major = capabilities.hardware_version;
  result.firmware_version_major = capabilities.firmware_major;
  result.firmware_version_minor = capabilities.firmware_minor;
  result.ia_address_ptr = address;
  result.max_eps = capabilities.queue_pairs;
  result.max_dto_per_ep = capabilities.queue_depth;
  result.max_rdma_read_per_ep_in = result.max_rdma_read_in = capabilities.reads_in;
  result.max_rdma_read_per_ep_out = result.max_rdma_read_out = capabilities.reads_out;
  result.max_rdma_read_per_ep_in_guaranteed = result.max_rdma_read_per_ep_out_guaranteed = DAT_TRUE;
  result.max_evds = capabilities.completion_queues;
  result.max_evd_qlen = capabilities.completion_entries;
  result.max_iov_segments_per_dto = result.max_iov_segments_per_rdma_write = capabilities.segments;
  result.max_iov_segments_per_rdma_read = capabilities.read_segments;
  result.max_lmrs = capabilities.regions;
  result.max_lmr_block_size =
      static_cast<DAT_SEG_LENGTH>(std::min<std::uint64_t>(capabilities.region_size, UINT32_MAX));
  result.max_lmr_virtual_address = result.max_rmr_target_address = UINTPTR_MAX;
  result.max_pzs = capabilities.domains;
  result.max_message_size = result.max_rdma_size = capabilities.message_size;
  result.max_rmrs =
      capabilities.domain_windows || capabilities.pair_windows ? capabilities.windows : capabilities.regions;
  result.max_srqs = capabilities.shared_queues;
  result.max_ep_per_srq = capabilities.shared_queues > 0 ? capabilities.queue_pairs : 0;
  result.max_recv_per_srq = capabilities.shared_depth;
  result.extension_supported = DAT_EXTENSION_IB;
  result.extension_version = DAT_IB_EXTENSION_VERSION;
}

void describe_provider(const transport::Capabilities& capabilities, const DAT_PROVIDER_INFO& registered,
                       NamedAttributes& named, DAT_PROVIDER_ATTR& result) {
  const os::HeapUsage heap = os::heap_usage();
  write_number(named.heap_in_use, heap.bytes_in_use);
  write_number(named.heap_peak, heap.peak_bytes);

  // The header makes the merging table const, so the structure is filled through its bytes.
  std::memset(static_cast<void*>(&result), 0, sizeof result);
  DAT_BOOLEAN merging[6][6];
  for (auto& row : merging) std::fill(std::begin(row), std::end(row), DAT_TRUE);
  std::memcpy(reinterpret_cast<char*>(&result) + offsetof(DAT_PROVIDER_ATTR, evd_stream_merging_supported), merging,
              sizeof merging);

  std::snprintf(result.provider_name, sizeof result.provider_name, "%s", registered.ia_name);
  result.provider_version_major = 2;
  result.provider_version_minor = 0;
  // The incumbent's registry finds an adapter's entry again by these three, so they repeat what it registered.
  result.dapl_version_major = registered.dapl_version_major;
  result.dapl_version_minor = registered.dapl_version_minor;
  result.is_thread_safe = registered.is_thread_safe;
  result.lmr_mem_types_supported = static_cast<DAT_MEM_TYPE>(DAT_MEM_TYPE_LMR | DAT_MEM_TYPE_SHARED_VIRTUAL);
  result.iov_ownership_on_return = DAT_IOV_CONSUMER;
  result.dat_qos_supported = DAT_QOS_BEST_EFFORT;
  result.completion_flags_supported = static_cast<DAT_COMPLETION_FLAGS>(kCompletionFlags);
  result.max_private_data_size = static_cast<DAT_COUNT>(capabilities.connect_data);
  result.ep_creator = DAT_PSP_CREATES_EP_IFASKED;
  result.pz_support = DAT_PZ_UNIQUE;
  result.optimal_buffer_alignment = DAT_OPTIMAL_ALIGNMENT;
  const bool shared_queues = capabilities.shared_queues > 0;
  result.srq_supported = boolean(shared_queues);
  // Bits: the SRQ's low watermark, an endpoint's soft one, its hard one.
  result.srq_watermarks_supported = shared_queues ? 0x111 : 0;
  // Bits: the two counts that each query gives.
  result.srq_info_supported = shared_queues ? 0x11 : 0;
  result.ep_recv_info_supported = 0x11;
  result.rmr_scope_supported = capabilities.pair_windows ? DAT_RMR_SCOPE_ANY : DAT_RMR_SCOPE_PZ;
  result.num_provider_specific_attr = NamedAttributes::kCount;
  result.provider_specific_attr = named.list;
}

}  // namespace dapple
