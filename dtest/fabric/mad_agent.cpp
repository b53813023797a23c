#include "dtest/fabric/mad_agent.hpp"

#include <endian.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#include <cerrno>
#include <cstring>

namespace dapple::tools {
namespace {

constexpr std::size_t kHeaderSize = sizeof(umad_hdr);
constexpr std::size_t kDatagramSize = sizeof(umad_packet);
constexpr int kGeneralServicesQueue = 1;

// Only libibumad's own poll may be used on a port, since ibsim's ports are not descriptors. So the reader cannot be
// woken, and looks up this often.
constexpr int kPollMilliseconds = 20;

// The kernel reports a time-out, but drops a send that fails in another way without a word.
constexpr Seconds kReportingTime = 0.5;

}  // namespace

MadAgent::Port::Port(const std::string& device, int number) {
  errno = 0;
  id = umad_open_port(device.c_str(), number);
  if (id >= 0) return;
  const bool denied = errno == EACCES || errno == EPERM;
  throw NoManagementAccess(format("cannot open %s port %d for management datagrams: %s", device.c_str(), number,
                                  denied ? "/dev/infiniband/umad* is for root only" : "is the ib_umad module loaded?"));
}

MadAgent::Port::~Port() { umad_close_port(id); }

MadAgent::Registration::Registration(const Port& owner, std::uint8_t management_class, std::uint8_t class_version)
    : port(owner.id), id(umad_register(owner.id, management_class, class_version, 0, nullptr)) {
  if (id >= 0) return;
  throw NoManagementAccess(format("cannot register for management class %u: %s", management_class, std::strerror(-id)));
}

MadAgent::Registration::~Registration() { umad_unregister(port, id); }

MadAgent::MadAgent(const std::string& device, int port, std::uint8_t management_class, std::uint8_t class_version)
    : port_(device, port), registration_(port_, management_class, class_version) {
  try {
    reader_ = std::thread(&MadAgent::read_replies, this);
  } catch (const std::system_error& error) {
    throw NoManagementAccess(format("cannot start a thread: %s", error.what()));
  }
}

MadAgent::~MadAgent() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  reader_.join();
}

MadAgent::Transaction MadAgent::send(const Destination& destination, std::span<const std::uint8_t> datagram,
                                     const Patience& patience) {
  if (datagram.size() < kHeaderSize || datagram.size() > kDatagramSize) {
    throw Failure(
        format("a management datagram has %zu to %zu bytes, not %zu", kHeaderSize, kDatagramSize, datagram.size()));
  }
  std::vector<std::uint8_t> packet(umad_size() + kDatagramSize);
  auto* header = static_cast<umad_hdr*>(umad_get_mad(packet.data()));
  std::memcpy(header, datagram.data(), datagram.size());
  umad_set_addr(packet.data(), destination.lid, kGeneralServicesQueue, destination.service_level,
                static_cast<int>(UMAD_QKEY));
  umad_set_pkey(packet.data(), destination.pkey_index);
  if (destination.gid) {
    ib_mad_addr_t& address = *umad_get_mad_addr(packet.data());
    address.grh_present = 1;
    address.hop_limit = 1;
    std::memcpy(address.gid, destination.gid->data(), sizeof address.gid);
  }

  std::unique_lock lock(mutex_);
  const Transaction transaction = ++last_transaction_;
  Pending& pending = pending_[transaction];
  pending.deadline = now() + patience.each_try * (patience.retries + 1) + kReportingTime;
  if (removed_) {
    pending.reply = Reply{ENODEV, {}};
    return transaction;
  }
  lock.unlock();

  // The upper half of the id is the kernel's.
  header->tid = htobe64(transaction);
  const int result = umad_send(port_.id, registration_.id, packet.data(), kDatagramSize,
                               milliseconds(patience.each_try), patience.retries);
  if (result < 0) finish(transaction, {errno != 0 ? errno : -result, {}});
  return transaction;
}

MadAgent::Reply MadAgent::receive(Transaction transaction) {
  std::unique_lock lock(mutex_);
  const auto entry = pending_.find(transaction);
  if (entry == pending_.end()) return {ENOENT, {}};
  Pending& pending = entry->second;
  finished_.wait_for(lock, std::chrono::milliseconds(milliseconds(pending.deadline - now())),
                     [&] { return pending.reply.has_value(); });
  Reply reply = pending.reply.value_or(Reply{ETIMEDOUT, {}});
  pending_.erase(entry);
  return reply;
}

void MadAgent::cancel(Transaction transaction) { finish(transaction, {ECANCELED, {}}); }

void MadAgent::finish(Transaction transaction, Reply reply) {
  const std::lock_guard lock(mutex_);
  const auto entry = pending_.find(transaction);
  if (entry == pending_.end() || entry->second.reply) return;
  entry->second.reply = std::move(reply);
  finished_.notify_all();
}

// False if the device has gone.
bool MadAgent::read_one(std::vector<std::uint8_t>& packet) {
  if (umad_poll(port_.id, kPollMilliseconds) < 0) return true;
  int length = kDatagramSize;
  const int result = umad_recv(port_.id, packet.data(), &length, 0);
  if (result < 0) return result == -EAGAIN || result == -EINTR;
  if (length < static_cast<int>(kHeaderSize)) return true;

  // A send that timed out comes back as its own header, with a status.
  const auto* header = static_cast<const umad_hdr*>(umad_get_mad(packet.data()));
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(header);
  const auto transaction = static_cast<Transaction>(be64toh(header->tid));
  if (const int status = umad_status(packet.data())) {
    finish(transaction, {status, {}});
  } else if ((header->method & UMAD_METHOD_RESP_MASK) != 0) {
    finish(transaction, {0, {bytes, bytes + length}});
  }
  return true;
}

void MadAgent::read_replies() {
  std::vector<std::uint8_t> packet(umad_size() + kDatagramSize);
  while (read_one(packet)) {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
  }
  const std::lock_guard lock(mutex_);
  removed_ = true;
  for (auto& [transaction, pending] : pending_) {
    if (!pending.reply) pending.reply = Reply{ENODEV, {}};
  }
  finished_.notify_all();
}

}  // namespace dapple::tools
