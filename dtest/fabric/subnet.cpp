#include "dtest/fabric/subnet.hpp"

#include <arpa/inet.h>
#include <infiniband/sa.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>

#include <cerrno>
#include <cstring>
#include <memory>

namespace dapple::tools {
namespace {

constexpr Lid kLastUnicastLid = 0xbfff;
constexpr std::uint16_t kPartitionBits = 0x7fff;
constexpr std::uint16_t kDefaultPartition = 0x7fff;
constexpr std::uint64_t kAdministratorGuid = 0x0200000000000002;  // The same on every subnet.
constexpr unsigned kPhysicalLinkUp = 5;
constexpr MadAgent::Patience kPatience{1.0, 2};
constexpr int kTriesWhileBusy = 3;

// Which fields of a path record a query sets.
enum Component : std::uint64_t {
  kDestinationGid = 1 << 2,
  kSourceGid = 1 << 3,
  kDestinationLid = 1 << 4,
  kReversible = 1 << 11,
  kPathCount = 1 << 12,
  kPkey = 1 << 13,
};

// In bytes, from code 1 on. The last two are Omni-Path's.
constexpr unsigned kMtus[] = {256, 512, 1024, 2048, 4096, 8192, 10240};

// In Gb/s, from code 2 on.
constexpr double kRates[] = {2.5, 10, 30,  5,   20,  40, 60, 80,  120, 14,  56,  112,
                             168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200};

InfinibandPort describe_port(const umad_port_t& port) {
  Gid gid;
  std::memcpy(gid.data(), &port.gid_prefix, sizeof port.gid_prefix);
  std::memcpy(gid.data() + sizeof port.gid_prefix, &port.port_guid, sizeof port.port_guid);
  return {.device = port.ca_name,
          .number = port.portnum,
          .has_link = port.phys_state == kPhysicalLinkUp,
          .is_active = port.state >= IBV_PORT_ACTIVE,
          .lid = static_cast<Lid>(port.base_lid),
          .gid = gid,
          .manager_lid = static_cast<Lid>(port.sm_lid),
          .manager_service_level = static_cast<std::uint8_t>(port.sm_sl),
          .pkeys = {port.pkeys, port.pkeys + port.pkeys_size}};
}

umad_sa_packet path_request(const InfinibandPort& from, const FabricAddress& to, std::optional<std::uint16_t> pkey) {
  ibv_path_record record{};
  std::uint64_t components = kSourceGid | kReversible | kPathCount;
  std::memcpy(record.sgid.raw, from.gid.data(), from.gid.size());
  record.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1;
  if (const Lid* lid = std::get_if<Lid>(&to)) {
    record.dlid = htobe16(*lid);
    components |= kDestinationLid;
  } else {
    std::memcpy(record.dgid.raw, std::get<Gid>(to).data(), sizeof(Gid));
    components |= kDestinationGid;
  }
  if (pkey) {
    record.pkey = htobe16(*pkey);
    components |= kPkey;
  }

  umad_sa_packet request{};
  request.mad_hdr.base_version = UMAD_BASE_VERSION;
  request.mad_hdr.mgmt_class = UMAD_CLASS_SUBN_ADM;
  request.mad_hdr.class_version = UMAD_SA_CLASS_VERSION;
  request.mad_hdr.method = UMAD_METHOD_GET;
  request.mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
  request.comp_mask = htobe64(components);
  std::memcpy(request.data, &record, sizeof record);
  return request;
}

std::vector<std::uint8_t> ask(MadAgent& agent, const InfinibandPort& from, const umad_sa_packet& request) {
  MadAgent::Destination manager{from.manager_lid, from.manager_service_level,
                                from.pkey_index(kDefaultPartition).value_or(0)};
  const std::span datagram(reinterpret_cast<const std::uint8_t*>(&request), sizeof request);
  MadAgent::Reply reply = agent.receive(agent.send(manager, datagram, kPatience));
  // A virtual function's port may need a global routing header, and libibumad tells of that only by this refusal.
  if (reply.error == EINVAL) {
    manager.gid = from.gid;
    const std::uint64_t guid = htobe64(kAdministratorGuid);
    std::memcpy(&(*manager.gid)[sizeof(Gid) - sizeof guid], &guid, sizeof guid);
    reply = agent.receive(agent.send(manager, datagram, kPatience));
  }
  if (reply.error == ETIMEDOUT) {
    throw NoSubnetManager(
        format("the subnet manager of %s, at LID %u, does not answer", from.name().c_str(), from.manager_lid));
  }
  if (reply.error == ENODEV) throw Failure(format("%s was removed", from.device.c_str()));
  if (reply.error != 0)
    throw Failure(format("cannot send from %s: %s", from.name().c_str(), std::strerror(reply.error)));
  return reply.datagram;
}

unsigned status_of(const std::vector<std::uint8_t>& datagram) {
  umad_hdr header;
  std::memcpy(&header, datagram.data(), sizeof header);
  return be16toh(header.status);
}

std::string refusal(unsigned status) {
  if ((status & UMAD_STATUS_BUSY) != 0) return "is busy";
  switch (status >> 8) {
    case UMAD_SA_STATUS_NO_RECORDS:
      return "knows no such path: no port has that address, or the two share no such partition";
    case UMAD_SA_STATUS_INVALID_GID:
      return "knows no port with that GID";
    case UMAD_SA_STATUS_REQ_DENIED:
      return "denies the request";
    default:
      return format("refuses the request with status 0x%04x", status);
  }
}

Path read_path(const std::vector<std::uint8_t>& datagram) {
  ibv_path_record record;
  constexpr std::size_t kOffset = offsetof(umad_sa_packet, data);
  if (datagram.size() < kOffset + sizeof record) throw Failure("the subnet administrator's answer is cut short");
  std::memcpy(&record, &datagram[kOffset], sizeof record);
  const unsigned mtu = umad_sa_get_rate_mtu_or_life(record.mtu);
  if (mtu == 0 || mtu > std::size(kMtus)) throw Failure(format("the path record has the unknown MTU code %u", mtu));
  const unsigned rate = umad_sa_get_rate_mtu_or_life(record.rate) - 2U;
  Path path{.lid = be16toh(record.dlid),
            .gid = {},
            .service_level = be16toh(record.qosclass_sl) & 0xfU,
            .mtu = kMtus[mtu - 1],
            .gigabits_per_second = rate < std::size(kRates) ? std::optional(kRates[rate]) : std::nullopt,
            .pkey = be16toh(record.pkey)};
  std::memcpy(path.gid.data(), record.dgid.raw, path.gid.size());
  return path;
}

}  // namespace

std::optional<FabricAddress> parse_fabric_address(const std::string& text) {
  if (Gid gid; inet_pton(AF_INET6, text.c_str(), gid.data()) == 1) return gid;
  const auto lid = parse_decimal_or_hex(text);
  if (!lid || *lid == 0 || *lid > kLastUnicastLid) return std::nullopt;
  return static_cast<Lid>(*lid);
}

std::string gid_text(const Gid& gid) {
  char text[INET6_ADDRSTRLEN];
  return inet_ntop(AF_INET6, gid.data(), text, sizeof text);
}

std::optional<std::uint16_t> InfinibandPort::pkey_index(std::uint16_t pkey) const {
  std::optional<std::uint16_t> found;
  for (std::size_t i = 0; i < pkeys.size(); ++i) {
    if (((pkeys[i] ^ pkey) & kPartitionBits) != 0) continue;
    // A full member can talk to everyone.
    if (!found || pkeys[i] > pkeys[*found]) found = static_cast<std::uint16_t>(i);
  }
  return found;
}

std::vector<InfinibandPort> infiniband_ports() {
  std::vector<InfinibandPort> ports;
  // libibumad has a list with no limit only from rdma-core 26 on.
  constexpr int kMostDevices = 1024;
  const auto names = std::make_unique<char[][UMAD_CA_NAME_LEN]>(kMostDevices);
  const int count = umad_get_cas_names(names.get(), kMostDevices);
  for (int device = 0; device < count; ++device) {
    umad_ca_t adapter{};
    if (umad_get_ca(names[static_cast<std::size_t>(device)], &adapter) < 0) continue;
    for (const umad_port_t* port : adapter.ports) {
      if (port != nullptr && std::strcmp(port->link_layer, "Ethernet") != 0) ports.push_back(describe_port(*port));
    }
    umad_release_ca(&adapter);
  }
  return ports;
}

Path query_path(const InfinibandPort& from, const FabricAddress& to, std::optional<std::uint16_t> pkey) {
  if (!from.has_link) throw Failure(from.name() + " has no link");
  if (!from.is_active || from.manager_lid == 0) {
    throw NoSubnetManager(from.name() + " has a link, but no subnet manager has brought it up");
  }
  MadAgent agent(from.device, from.number, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION);
  const umad_sa_packet request = path_request(from, to, pkey);
  for (int tries = 1;; ++tries) {
    const std::vector<std::uint8_t> answer = ask(agent, from, request);
    const unsigned status = status_of(answer);
    if (status == UMAD_STATUS_SUCCESS) return read_path(answer);
    if ((status & UMAD_STATUS_BUSY) == 0 || tries == kTriesWhileBusy) {
      throw Failure("the subnet administrator " + refusal(status));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * tries));
  }
}

}  // namespace dapple::tools
