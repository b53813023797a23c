// What is not defined here comes from the real library.
#include "test/tools/fake_umad.hpp"

#include <infiniband/umad.h>

#include <cerrno>
#include <cstring>

namespace dapple::test {
namespace {

FakeUmad* fake = nullptr;

int refuse(int error, int result) {
  errno = error;
  return -result;
}

}  // namespace

FakeUmad::FakeUmad() { fake = this; }
FakeUmad::~FakeUmad() { fake = nullptr; }

void FakeUmad::deliver(const Datagram& datagram, int status) {
  const std::lock_guard lock(mutex_);
  inbound_.emplace_back(datagram, status);
  changed_.notify_all();
}

void FakeUmad::remove_device() {
  const std::lock_guard lock(mutex_);
  removed_ = true;
  changed_.notify_all();
}

int FakeUmad::poll(int timeout_ms) {
  std::unique_lock lock(mutex_);
  const auto ready = [this] { return removed_ || !inbound_.empty(); };
  return changed_.wait_for(lock, std::chrono::milliseconds(timeout_ms), ready) ? 0 : -ETIMEDOUT;
}

int FakeUmad::receive(ib_user_mad& packet, int& length) {
  const std::lock_guard lock(mutex_);
  if (removed_) return refuse(EIO, EIO);
  if (inbound_.empty()) return refuse(EAGAIN, EAGAIN);
  const auto [datagram, status] = inbound_.front();
  inbound_.pop_front();
  packet.status = status;
  std::copy(datagram.begin(), datagram.end(), packet.data);
  length = static_cast<int>(datagram.size());
  return 0;
}

extern "C" {

int umad_open_port(const char* /*device*/, int /*port*/) {
  return fake->open_error != 0 ? refuse(fake->open_error, EIO) : ++fake->open_ports;
}

int umad_close_port(int /*port*/) { return --fake->open_ports; }

int umad_register(int /*port*/, int /*management_class*/, int /*version*/, uint8_t /*rmpp*/, long* /*methods*/) {
  return fake->register_error != 0 ? refuse(fake->register_error, EPERM) : fake->registrations++;
}

int umad_unregister(int /*port*/, int /*agent*/) { return --fake->registrations; }

size_t umad_size() { return sizeof(ib_user_mad); }
void* umad_get_mad(void* packet) { return static_cast<ib_user_mad*>(packet)->data; }

int umad_set_pkey(void* packet, int index) {
  static_cast<ib_user_mad*>(packet)->addr.pkey_index = index;
  return 0;
}

int umad_send(int /*port*/, int /*agent*/, void* raw, int length, int timeout_ms, int retries) {
  if (fake->send_error != 0) return refuse(fake->send_error, EIO);
  const auto& packet = *static_cast<ib_user_mad*>(raw);
  if (fake->needs_routing_header && packet.addr.grh_present == 0) return refuse(EINVAL, EIO);
  const Datagram datagram(packet.data, packet.data + length);
  fake->sent.push_back(
      {datagram,
       be16toh(packet.addr.lid),
       packet.addr.pkey_index,
       timeout_ms,
       retries,
       {packet.addr.gid, packet.addr.gid + (packet.addr.grh_present != 0 ? sizeof packet.addr.gid : 0)}});
  if (fake->on_send) fake->on_send(datagram);
  return 0;
}

int umad_poll(int /*port*/, int timeout_ms) { return fake->poll(timeout_ms); }

int umad_recv(int /*port*/, void* packet, int* length, int /*timeout_ms*/) {
  return fake->receive(*static_cast<ib_user_mad*>(packet), *length);
}
}

}  // namespace dapple::test
