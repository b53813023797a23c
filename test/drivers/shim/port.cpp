// The port, and InfiniBand's addressing: LIDs, partitions, and no routing header.
//
// A port's LID follows from the last byte of its guest's address, which is how the shim finds the GID behind one.
#include <arpa/inet.h>

#include <cerrno>
#include <cstring>
#include <iterator>

#include "test/drivers/shim/shim.hpp"

namespace dapple::test::shim {
namespace {

// Two limited members cannot talk, so no queue pair may use the second entry.
constexpr std::uint16_t kPartitions[] = {0xffff, 0x0001, 0x8001, 0};
constexpr std::uint16_t kLimitedEntry = 1;
constexpr std::uint16_t kLidBase = 0x100;

decltype(verbs_context::query_port) real_query_port;

bool is_infiniband() { return profile().fabric == Fabric::infiniband; }

ibv_gid own_gid() {
  ibv_gid gid{};
  gid.raw[10] = gid.raw[11] = 0xff;
  inet_pton(AF_INET, std::getenv("DAPPLE_ADDRESS"), &gid.raw[12]);
  return gid;
}

int query_port(ibv_context* context, std::uint8_t port, ibv_port_attr* attributes, size_t size) {
  if (const int error = real_query_port(context, port, attributes, size)) return error;
  if (!profile().reports_message_size) attributes->max_msg_sz = 0;
  if (!is_infiniband()) return 0;
  attributes->link_layer = IBV_LINK_LAYER_INFINIBAND;
  attributes->flags = 0;
  attributes->lid = kLidBase + own_gid().raw[15];
  attributes->pkey_tbl_len = std::size(kPartitions);
  return 0;
}

int add_routing_header(ibv_context& context, ibv_ah_attr& address) {
  if (address.is_global != 0 && std::getenv("DAPL_GLOBAL_ROUTING") == nullptr) {
    object("a path within the subnet has a routing header");
  }
  if ((address.dlid & 0xff00) != kLidBase) return EHOSTUNREACH;
  const ibv_gid own = own_gid();
  address.is_global = 1;
  address.grh = {.dgid = own, .flow_label = 0, .sgid_index = 0, .hop_limit = 1, .traffic_class = 0};
  address.grh.dgid.raw[15] = static_cast<std::uint8_t>(address.dlid);
  for (ibv_gid gid; ibv_query_gid(&context, 1, address.grh.sgid_index, &gid) == 0; ++address.grh.sgid_index) {
    if (std::memcmp(&gid, &own, sizeof gid) == 0) return 0;
  }
  return EHOSTUNREACH;
}

}  // namespace

thread_local bool path_is_from_rdma_cm = false;

void wrap_port(ibv_context& context) {
  verbs_context& extended = *verbs_get_ctx(&context);
  real_query_port = extended.query_port;
  extended.query_port = query_port;
}

int translate_path(ibv_context& context, ibv_qp_attr& attributes, int mask) {
  const bool is_from_rdma_cm = path_is_from_rdma_cm;
  path_is_from_rdma_cm = false;
  if (!is_infiniband()) return 0;
  if ((mask & IBV_QP_PKEY_INDEX) != 0) {
    if (attributes.pkey_index == kLimitedEntry) object("a queue pair is a limited member where it could be a full one");
    if (attributes.pkey_index >= std::size(kPartitions) || kPartitions[attributes.pkey_index] == 0) return EINVAL;
    attributes.pkey_index = 0;
  }
  return (mask & IBV_QP_AV) != 0 && !is_from_rdma_cm ? add_routing_header(context, attributes.ah_attr) : 0;
}

extern "C" {

int ibv_query_pkey(ibv_context* context, std::uint8_t port, int index, __be16* key) {
  if (!is_infiniband()) return REAL(ibv_query_pkey)(context, port, index, key);
  if (index < 0 || index >= std::ssize(kPartitions)) return -1;
  *key = htobe16(kPartitions[index]);
  return 0;
}

ibv_ah* ibv_create_ah(ibv_pd* domain, ibv_ah_attr* wanted) {
  ibv_ah_attr address = *wanted;
  errno = is_infiniband() ? add_routing_header(*domain->context, address) : 0;
  return errno == 0 ? REAL(ibv_create_ah)(domain, &address) : nullptr;
}
}

}  // namespace dapple::test::shim
