// Unpacks the arguments of the IB extension's calls.
#include "dapl/core/api/extensions.hpp"

#include <dat2/dat_ib_extensions.h>

#include "dapl/core/api/counters.hpp"
#include "dapl/core/api/ia.hpp"
#include "dapl/core/endpoint/endpoint.hpp"
#include "dapl/core/object/control.hpp"

namespace dapple {
namespace {

using transport::Opcode;

Status post_atomic(Endpoint& endpoint, Opcode opcode, va_list arguments) {
  transport::Request request{.opcode = opcode};
  request.operand = va_arg(arguments, DAT_UINT64);
  if (opcode == Opcode::compare_swap) request.swap = va_arg(arguments, DAT_UINT64);
  const auto* result = va_arg(arguments, DAT_LMR_TRIPLET*);
  const auto cookie = va_arg(arguments, DAT_DTO_COOKIE);
  const auto* remote = va_arg(arguments, DAT_RMR_TRIPLET*);
  return endpoint.post_request(request, 1, result, cookie, remote, va_arg(arguments, unsigned));
}

Status post_write_immediate(Endpoint& endpoint, va_list arguments) {
  const auto count = va_arg(arguments, DAT_COUNT);
  const auto* segments = va_arg(arguments, DAT_LMR_TRIPLET*);
  const auto cookie = va_arg(arguments, DAT_DTO_COOKIE);
  const auto* remote = va_arg(arguments, DAT_RMR_TRIPLET*);
  transport::Request request{.opcode = Opcode::write_immediate, .immediate = va_arg(arguments, DAT_UINT32)};
  return endpoint.post_request(request, count, segments, cookie, remote, va_arg(arguments, unsigned));
}

Status post_datagram(Endpoint& endpoint, va_list arguments) {
  if (!endpoint.setup().datagram()) return kNotSupported;
  const auto count = va_arg(arguments, DAT_COUNT);
  const auto* segments = va_arg(arguments, DAT_LMR_TRIPLET*);
  const auto* peer = va_arg(arguments, DAT_IB_ADDR_HANDLE*);
  const auto cookie = va_arg(arguments, DAT_DTO_COOKIE);
  if (peer == nullptr || !DatagramPeers::is_route(endpoint.adapter(), peer->ah)) return bad_argument(4);
  transport::Request request{
      .opcode = Opcode::send_datagram, .remote_key = peer->qpn, .route = reinterpret_cast<transport::Route*>(peer->ah)};
  return endpoint.post_request(request, count, segments, cookie, nullptr, va_arg(arguments, unsigned));
}

Status on_endpoint(Endpoint* endpoint, DAT_EXTENDED_OP operation, va_list arguments) {
  if (endpoint == nullptr) return Endpoint::kInvalid;
  switch (operation) {
    case DAT_IB_FETCH_AND_ADD_OP:
      return post_atomic(*endpoint, Opcode::fetch_add, arguments);
    case DAT_IB_CMP_AND_SWAP_OP:
      return post_atomic(*endpoint, Opcode::compare_swap, arguments);
    case DAT_IB_RDMA_WRITE_IMMED_OP:
      return post_write_immediate(*endpoint, arguments);
    case DAT_IB_UD_SEND_OP:
      return post_datagram(*endpoint, arguments);
    default:
      return under_control(endpoint, Endpoint::kInvalid, [&] {
        if (!endpoint->setup().datagram()) return kNotSupported;
        DatagramPeers& peers = endpoint->datagram_peers();
        return operation == DAT_IB_UD_CM_FREE_OP ? peers.free_exchange(va_arg(arguments, DAT_CONTEXT))
                                                 : peers.free_route(va_arg(arguments, DAT_IB_ADDR_HANDLE*));
      });
  }
}

Status on_counters(Object* object, DAT_EXTENDED_OP operation, va_list arguments) {
  return under_control(object, DAT_INVALID_HANDLE, [&] {
    const int counter = va_arg(arguments, int);
    if (operation == DAT_IB_PRINT_COUNTERS_OP) return print_counters(*object, counter, va_arg(arguments, int) != 0);
    if (operation != DAT_IB_QUERY_COUNTERS_OP) return switch_counters(*object, counter);
    auto* values = va_arg(arguments, DAT_UINT64*);
    return query_counters(*object, counter, values, va_arg(arguments, int) != 0);
  });
}

Status open_query(const char* name, va_list arguments) {
  auto* handle = va_arg(arguments, DAT_IA_HANDLE*);
  const auto adapter_mask = va_arg(arguments, DAT_IA_ATTR_MASK);
  auto* adapter = va_arg(arguments, DAT_IA_ATTR*);
  const auto provider_mask = va_arg(arguments, DAT_PROVIDER_ATTR_MASK);
  auto* provider = va_arg(arguments, DAT_PROVIDER_ATTR*);
  if (handle == nullptr) return bad_argument(2);
  Ia* ia = nullptr;
  DAPPLE_TRY(Ia::open_for_query(name, ia));
  const Status status = under_control(
      ia, Ia::kInvalid, [&] { return ia->query(nullptr, adapter_mask, adapter, provider_mask, provider); });
  if (status.ok()) {
    *handle = ia;
  } else {
    (void)ia->close(DAT_CLOSE_ABRUPT_FLAG);
  }
  return status;
}

Status run(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments) {
  switch (operation) {
    case DAT_IB_FETCH_AND_ADD_OP:
    case DAT_IB_CMP_AND_SWAP_OP:
    case DAT_IB_RDMA_WRITE_IMMED_OP:
    case DAT_IB_UD_SEND_OP:
    case DAT_IB_UD_CM_FREE_OP:
    case DAT_IB_UD_AH_FREE_OP:
      return on_endpoint(Object::find<Endpoint>(handle), operation, arguments);
    case DAT_IB_QUERY_COUNTERS_OP:
    case DAT_IB_PRINT_COUNTERS_OP:
    case DAT_IB_START_COUNTERS_OP:
    case DAT_IB_STOP_COUNTERS_OP:
      return on_counters(Object::find_any(handle), operation, arguments);
    case DAT_IB_OPEN_QUERY_OP:
      return open_query(static_cast<const char*>(handle), arguments);
    case DAT_IB_CLOSE_QUERY_OP: {
      Ia* ia = Object::find<Ia>(handle);
      return ia == nullptr ? Ia::kInvalid : ia->close(DAT_CLOSE_ABRUPT_FLAG);
    }
    default:
      return DAT_NOT_IMPLEMENTED;
  }
}

}  // namespace

DAT_RETURN run_extension(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments) {
  return run(handle, operation, arguments).code();
}

DAT_RETURN run_checked_extension(DAT_HANDLE handle, DAT_EXTENDED_OP operation, va_list arguments) {
  const Object* object = operation != DAT_IB_OPEN_QUERY_OP ? Object::find_any(handle) : nullptr;
  if (object != nullptr && object->adapter().inherited()) return Status{DAT_INVALID_HANDLE}.code();
  return run_extension(handle, operation, arguments);
}

}  // namespace dapple
