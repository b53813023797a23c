#include "dapl/core/events/operation.hpp"

#include <dat2/dat_ib_extensions.h>

#include "dapl/core/events/extension_event.hpp"

namespace dapple {
namespace {

DAT_IB_EXT_TYPE extension_type(unsigned kind) {
  switch (kind) {
    case DAT_IB_DTO_RDMA_WRITE_IMMED:
      return DAT_IB_RDMA_WRITE_IMMED;
    case DAT_IB_DTO_RECV_IMMED:
      return DAT_IB_RDMA_WRITE_IMMED_DATA;
    case DAT_IB_DTO_RECV_MSG_IMMED:
      return DAT_IB_RECV_IMMED_DATA;
    case DAT_IB_DTO_FETCH_ADD:
      return DAT_IB_FETCH_AND_ADD;
    case DAT_IB_DTO_CMP_SWAP:
      return DAT_IB_CMP_AND_SWAP;
    case DAT_IB_DTO_SEND_UD:
      return DAT_IB_UD_SEND;
    default:
      return DAT_IB_UD_RECV;
  }
}

unsigned kind_received(unsigned posted, const transport::Completion& completion) {
  if ((completion.flags & transport::Completion::kWithInvalidate) != 0) return DAT_DTO_RECEIVE_WITH_INVALIDATE;
  if ((completion.flags & transport::Completion::kWithImmediate) == 0) return posted;
  if (posted == DAT_IB_DTO_RECV_UD) return DAT_IB_DTO_RECV_UD_IMMED;
  return completion.opcode == transport::Completion::kReceivedWrite ? DAT_IB_DTO_RECV_IMMED : DAT_IB_DTO_RECV_MSG_IMMED;
}

const DAT_DTO_COMPLETION_EVENT_DATA* transfer_of(const DAT_EVENT& event) {
  const unsigned number = event.event_number;
  return number == DAT_DTO_COMPLETION_EVENT || number == DAT_IB_DTO_EVENT ? &event.event_data.dto_completion_event_data
                                                                          : nullptr;
}

}  // namespace

DAT_EVENT completion_event(const Operation& operation, DAT_DTO_COMPLETION_STATUS status,
                           const transport::Completion* completion) {
  DAT_EVENT event{};
  if (operation.kind == DAT_DTO_BIND_MW) {
    const bool failed = status != DAT_DTO_SUCCESS && status != DAT_DTO_ERR_FLUSHED;
    event.event_number = DAT_RMR_BIND_COMPLETION_EVENT;
    event.event_data.rmr_completion_event_data = {operation.subject, operation.cookie,
                                                  failed ? DAT_RMR_OPERATION_FAILED : status};
    return event;
  }
  const unsigned kind = completion != nullptr ? kind_received(operation.kind, *completion) : operation.kind;
  const std::uint32_t length = completion != nullptr ? completion->length : operation.length;
  const std::uint32_t word = completion != nullptr && kind != operation.kind ? completion->immediate : 0;
  event.event_number = DAT_DTO_COMPLETION_EVENT;
  event.event_data.dto_completion_event_data = {.ep_handle = operation.subject,
                                                .user_cookie = operation.cookie,
                                                .status = status,
                                                .transfered_length = status == DAT_DTO_SUCCESS ? length : 0,
                                                .operation = static_cast<DAT_DTOS>(kind),
                                                .rmr_context = kind == DAT_DTO_RECEIVE_WITH_INVALIDATE ? word : 0};
  if (kind >= DAT_DTO_EXTENSION_BASE) {
    DAT_IB_EXTENSION_EVENT_DATA extension{};
    extension.type = extension_type(kind);
    extension.status = status == DAT_DTO_SUCCESS ? DAT_OP_SUCCESS : DAT_IB_OP_ERR;
    extension.val.immed.data = word;
    extend(event, DAT_IB_DTO_EVENT, extension);
  }
  return event;
}

bool is_successful_transfer(const DAT_EVENT& event) {
  const DAT_DTO_COMPLETION_EVENT_DATA* transfer = transfer_of(event);
  return transfer != nullptr && transfer->status == DAT_DTO_SUCCESS;
}

bool is_receive_on(const DAT_EVENT& event, DAT_EP_HANDLE endpoint) {
  const DAT_DTO_COMPLETION_EVENT_DATA* transfer = transfer_of(event);
  if (transfer == nullptr || transfer->ep_handle != endpoint) return false;
  const unsigned kind = transfer->operation;
  return kind == DAT_DTO_RECEIVE || kind == DAT_DTO_RECEIVE_WITH_INVALIDATE || kind == DAT_IB_DTO_RECV_IMMED ||
         kind == DAT_IB_DTO_RECV_MSG_IMMED || kind == DAT_IB_DTO_RECV_UD || kind == DAT_IB_DTO_RECV_UD_IMMED;
}

const char* describe_kind(std::uint16_t kind) {
  switch (kind) {
    case DAT_DTO_SEND:
    case DAT_IB_DTO_SEND_UD:
      return "a send";
    case DAT_DTO_RDMA_WRITE:
    case DAT_IB_DTO_RDMA_WRITE_IMMED:
      return "an RDMA write";
    case DAT_DTO_RDMA_READ:
      return "an RDMA read";
    case DAT_DTO_BIND_MW:
      return "an RMR bind";
    case DAT_IB_DTO_FETCH_ADD:
      return "a fetch-and-add";
    case DAT_IB_DTO_CMP_SWAP:
      return "a compare-and-swap";
    default:
      return "a receive";
  }
}

}  // namespace dapple
