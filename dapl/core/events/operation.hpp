#pragma once

#include <dat2/udat.h>

#include <cstdint>

#include "dapl/transport/data_path.hpp"

namespace dapple {

class WorkQueue;

// What the core remembers of a post. The transport knows it by its address.
struct Operation {
  // Any of these takes its completion off the short path.
  enum Treatment : std::uint16_t {
    kSuppressed = 1,   // Success gives no event.
    kUnreported = 2,   // Success gives no completion either.
    kUnsignalled = 4,  // Success wakes nobody.
    kSpecial = 8,      // An extension, a bind, a probe or a shared buffer.
    kEarly = 16,       // It has succeeded, and waits for an earlier read to complete.
  };

  static std::uint16_t treatment_for(std::uint16_t kind, unsigned completion_flags) {
    unsigned treatment = kind >= DAT_DTO_BIND_MW ? kSpecial : 0;
    if ((completion_flags & DAT_COMPLETION_SUPPRESS_FLAG) != 0) treatment |= kSuppressed;
    if ((completion_flags & DAT_COMPLETION_UNSIGNALLED_FLAG) != 0) treatment |= kUnsignalled;
    return static_cast<std::uint16_t>(treatment);
  }

  static Operation& of(const transport::Completion& completion) {
    return *reinterpret_cast<Operation*>(static_cast<std::uintptr_t>(completion.id));
  }
  std::uint64_t id() const { return reinterpret_cast<std::uintptr_t>(this); }

  DAT_HANDLE subject;  // The endpoint; of a bind, the RMR; of a shared buffer, the SRQ.
  DAT_CONTEXT cookie;
  WorkQueue* queue;      // Null for a shared buffer.
  std::uint32_t length;  // Zero for a receive.
  std::uint16_t kind;    // A DAT_DTOS or a DAT_IB_DTOS.
  std::uint16_t treatment;
};

// `completion` is null unless the operation is a receive that succeeded.
DAT_EVENT completion_event(const Operation& operation, DAT_DTO_COMPLETION_STATUS status,
                           const transport::Completion* completion);
bool is_successful_transfer(const DAT_EVENT& event);
bool is_receive_on(const DAT_EVENT& event, DAT_EP_HANDLE endpoint);
// For messages: "a send", "an RDMA write".
const char* describe_kind(std::uint16_t kind);

}  // namespace dapple
