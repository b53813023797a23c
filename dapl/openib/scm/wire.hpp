// The socket CM's messages, which doc/protocols.md lays out. What is read here comes from a network, unauthenticated.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "dat/os/host/address.hpp"

namespace dapple::wire {

inline constexpr std::uint16_t kVersion = 9;
inline constexpr std::size_t kMostData = 68;
inline constexpr std::size_t kLongestMessage = 150 + kMostData;

enum class Op : std::uint16_t { request = 1, reply = 2, reject = 3, refuse = 4, ready = 5 };

using Gid = std::array<std::uint8_t, 16>;

// A GID that follows an IP address, and the kind of RoCE that it speaks.
struct AddressGid {
  Gid gid;
  std::uint8_t type;
};

struct Message {
  std::uint16_t version = kVersion;
  Op op = Op::request;
  std::optional<std::uint8_t> reads_in;  // Old versions leave these two out.
  std::optional<std::uint8_t> mtu;       // An ibv_mtu.
  std::uint16_t lid = 0;
  std::uint32_t queue_pair = 0;
  Gid gid{};
  bool datagram = false;
  std::optional<os::Address> sender;
  std::optional<AddressGid> address_gid;
  std::span<const std::byte> data;
};

using Buffer = std::array<std::byte, kLongestMessage>;

// A peer of version `peer_version` expects a header as long as its own.
std::span<const std::byte> encode(const Message& message, std::uint16_t peer_version, Buffer& buffer);

inline constexpr std::array kDisconnect{std::byte{0}, std::byte{0}, std::byte{0xde}, std::byte{0xad}};

// Gathers one message from pieces of any size. It never asks for a byte beyond that message.
class Reader {
 public:
  enum class Expect { request, answer, ready };
  enum class Progress { more, complete, invalid };

  explicit Reader(Expect expect) : expect_(expect) {}

  // Where the next bytes go.
  std::span<std::byte> space() { return std::span(buffer_).subspan(size_, wanted() - size_); }
  Progress take(std::size_t count);
  bool untouched() const { return size_ == 0; }
  // Once it is complete. Its data stays in the reader.
  Message message() const;

 private:
  std::size_t wanted() const;

  Expect expect_;
  std::size_t size_ = 0;
  Buffer buffer_{};
};

}  // namespace dapple::wire
