#include "dapl/core/endpoint/endpoint_setup.hpp"

#include <dat2/dat_ib_extensions.h>
#include <netinet/in.h>

#include <algorithm>

#include "dapl/core/events/evd.hpp"
#include "dapl/core/events/srq.hpp"
#include "dapl/core/memory/pz.hpp"
#include "dapl/core/object/adapter.hpp"
#include "dat/os/base/log.hpp"

namespace dapple {
namespace {

// Programs ask for this much whatever the adapter advertises.
constexpr DAT_SEG_LENGTH kCustomarySize = 1U << 31;

Status find_evd(Adapter& adapter, DAT_EVD_HANDLE handle, unsigned streams, DAT_RETURN_SUBTYPE role, Evd*& evd) {
  evd = adapter.sibling<Evd>(handle);
  // A connection event needs no completion queue, so any adapter of this provider can take it.
  if (Evd* other = Object::find<Evd>(handle); role == DAT_INVALID_HANDLE_EVD_CONN && other != nullptr) {
    evd = other->is_ours(Evd::kType) ? other : nullptr;
  }
  const bool usable = handle == DAT_HANDLE_NULL || (evd != nullptr && evd->takes(streams));
  return usable ? kOk : Status{DAT_INVALID_HANDLE, role};
}

void take_attributes(DAT_EP_PARAM_MASK mask, const DAT_EP_ATTR& from, DAT_EP_ATTR& to) {
  const auto take = [&](DAT_EP_PARAM_MASK bit, auto field) {
    if ((mask & bit) != 0) to.*field = from.*field;
  };
  take(DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE, &DAT_EP_ATTR::service_type);
  take(DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE, &DAT_EP_ATTR::max_message_size);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE, &DAT_EP_ATTR::max_rdma_size);
  take(DAT_EP_FIELD_EP_ATTR_QOS, &DAT_EP_ATTR::qos);
  take(DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS, &DAT_EP_ATTR::recv_completion_flags);
  take(DAT_EP_FIELD_EP_ATTR_REQUEST_COMPLETION_FLAGS, &DAT_EP_ATTR::request_completion_flags);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS, &DAT_EP_ATTR::max_recv_dtos);
  take(DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS, &DAT_EP_ATTR::max_request_dtos);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV, &DAT_EP_ATTR::max_recv_iov);
  take(DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV, &DAT_EP_ATTR::max_request_iov);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN, &DAT_EP_ATTR::max_rdma_read_in);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_OUT, &DAT_EP_ATTR::max_rdma_read_out);
  take(DAT_EP_FIELD_EP_ATTR_SRQ_SOFT_HW, &DAT_EP_ATTR::srq_soft_hw);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IOV, &DAT_EP_ATTR::max_rdma_read_iov);
  take(DAT_EP_FIELD_EP_ATTR_MAX_RDMA_WRITE_IOV, &DAT_EP_ATTR::max_rdma_write_iov);
}

bool attributes_fit(const Adapter& adapter, const DAT_EP_ATTR& attributes) {
  const transport::Capabilities& limits = adapter.capabilities();
  const auto within = [&](const char* name, std::int64_t value, std::int64_t limit) {
    if (value >= 0 && value <= limit) return true;
    os::log_error("%s: the endpoint's %s is %lld, and the adapter takes 0 to %lld", adapter.name(), name,
                  static_cast<long long>(value), static_cast<long long>(limit));
    return false;
  };
  const DAT_SEG_LENGTH largest = std::max(limits.message_size, kCustomarySize);
  return (attributes.recv_completion_flags & ~(kCompletionFlags ^ DAT_COMPLETION_SUPPRESS_FLAG)) == 0 &&
         (attributes.request_completion_flags & ~kCompletionFlags) == 0 &&
         within("max_message_size", attributes.max_message_size, largest) &&
         within("max_rdma_size", attributes.max_rdma_size, largest) &&
         within("max_recv_dtos", attributes.max_recv_dtos, limits.queue_depth) &&
         within("max_request_dtos", attributes.max_request_dtos, limits.queue_depth) &&
         within("max_recv_iov", attributes.max_recv_iov, limits.segments) &&
         within("max_request_iov", attributes.max_request_iov, limits.segments) &&
         within("max_rdma_read_in", attributes.max_rdma_read_in, limits.reads_in) &&
         within("max_rdma_read_out", attributes.max_rdma_read_out, limits.reads_out);
}

Evd::Stream receive_stream(const EndpointSetup& setup) {
  const bool shared = setup.srq != nullptr;
  return {false, setup.attributes.recv_completion_flags, shared ? setup.srq->capacity() : setup.receive_depth(),
          shared};
}

Evd::Stream request_stream(const EndpointSetup& setup) {
  return {true, setup.attributes.request_completion_flags, setup.shape().request_depth, false};
}

}  // namespace

EndpointSetup EndpointSetup::defaults(const Adapter& adapter) {
  const transport::Capabilities& limits = adapter.capabilities();
  EndpointSetup setup;
  setup.communicator = {AF_INET, SOCK_STREAM, IPPROTO_TCP};
  DAT_EP_ATTR& attributes = setup.attributes;
  attributes.service_type = DAT_SERVICE_TYPE_RC;
  attributes.max_message_size = attributes.max_rdma_size = std::min(limits.message_size, kCustomarySize);
  attributes.recv_completion_flags = attributes.request_completion_flags = DAT_COMPLETION_EVD_THRESHOLD_FLAG;
  attributes.max_recv_dtos = attributes.max_request_dtos = std::min(16, limits.queue_depth);
  attributes.max_recv_iov = attributes.max_request_iov = attributes.max_rdma_write_iov = std::min(4, limits.segments);
  attributes.max_rdma_read_iov = std::min(4, limits.read_segments);
  attributes.max_rdma_read_in = std::min(4, limits.reads_in);
  attributes.max_rdma_read_out = std::min(4, limits.reads_out);
  attributes.srq_soft_hw = DAT_HW_DEFAULT;
  setup.receive_segments = setup.request_segments = attributes.max_recv_iov;
  return setup;
}

Status EndpointSetup::change(Adapter& adapter, DAT_EP_PARAM_MASK mask, const DAT_EP_PARAM& parameters,
                             Status bad_attribute) {
  if ((mask & DAT_EP_FIELD_PZ_HANDLE) != 0) {
    pz = adapter.sibling<Pz>(parameters.pz_handle);
    if (pz == nullptr && parameters.pz_handle != DAT_HANDLE_NULL) return Pz::kInvalid;
  }
  if ((mask & DAT_EP_FIELD_RECV_EVD_HANDLE) != 0) {
    DAPPLE_TRY(
        find_evd(adapter, parameters.recv_evd_handle, DAT_EVD_DTO_FLAG, DAT_INVALID_HANDLE_EVD_RECV, receive_evd));
  }
  if ((mask & DAT_EP_FIELD_REQUEST_EVD_HANDLE) != 0) {
    DAPPLE_TRY(find_evd(adapter, parameters.request_evd_handle, DAT_EVD_DTO_FLAG | DAT_EVD_RMR_BIND_FLAG,
                        DAT_INVALID_HANDLE_EVD_REQUEST, request_evd));
  }
  if ((mask & DAT_EP_FIELD_CONNECT_EVD_HANDLE) != 0) {
    DAPPLE_TRY(find_evd(adapter, parameters.connect_evd_handle, DAT_EVD_CONNECTION_FLAG, DAT_INVALID_HANDLE_EVD_CONN,
                        connection_evd));
  }
  if (srq != nullptr && receive_evd == nullptr) return {DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_EVD_RECV};
  if (srq != nullptr && pz != &srq->pz()) return pz == nullptr ? Pz::kInvalid : kNotSupported;
  if ((mask & DAT_EP_FIELD_COMM) != 0) {
    DAPPLE_TRY(check_communicator(parameters.comm));
    communicator = parameters.comm;
  }

  take_attributes(mask, parameters.ep_attr, attributes);
  if (attributes.service_type != DAT_SERVICE_TYPE_RC && !datagram()) return bad_attribute;
  if ((datagram() && !adapter.capabilities().datagrams) || attributes.qos != DAT_QOS_BEST_EFFORT) return kNotSupported;
  if (!attributes_fit(adapter, attributes)) return bad_attribute;

  const auto if_sane = [&](DAT_COUNT segments) { return segments <= adapter.capabilities().segments ? segments : 0; };
  receive_segments = std::max(attributes.max_recv_iov, 1);
  request_segments = std::max(
      {attributes.max_request_iov, if_sane(attributes.max_rdma_read_iov), if_sane(attributes.max_rdma_write_iov), 1});
  return kOk;
}

void EndpointSetup::attach() const {
  if (pz != nullptr) pz->add_user();
  if (receive_evd != nullptr) receive_evd->add_stream(receive_stream(*this));
  if (request_evd != nullptr) request_evd->add_stream(request_stream(*this));
  if (connection_evd != nullptr) connection_evd->add_source();
  if (srq != nullptr) srq->add_user();
}

void EndpointSetup::detach() const {
  if (pz != nullptr) pz->remove_user();
  if (receive_evd != nullptr) receive_evd->remove_stream(receive_stream(*this));
  if (request_evd != nullptr) request_evd->remove_stream(request_stream(*this));
  if (connection_evd != nullptr) connection_evd->remove_source();
  if (srq != nullptr) srq->remove_user();
}

bool EndpointSetup::datagram() const { return unsigned{attributes.service_type} == DAT_IB_SERVICE_TYPE_UD; }

transport::QueuePairShape EndpointSetup::shape() const {
  return {.datagram = datagram(),
          .request_completions = request_evd != nullptr ? request_evd->completions() : nullptr,
          .receive_completions = receive_evd != nullptr ? receive_evd->completions() : nullptr,
          .shared_receives = srq != nullptr ? &srq->queue() : nullptr,
          .request_depth = request_depth() + 1,  // For the probe.
          .receive_depth = std::max(receive_depth(), 1),
          .request_segments = request_segments,
          .receive_segments = receive_segments,
          .reads_in = attributes.max_rdma_read_in,
          .reads_out = attributes.max_rdma_read_out};
}

Status check_communicator(const DAT_COMM& communicator) {
  const bool supported = (communicator.domain == AF_INET || communicator.domain == AF_INET6) &&
                         communicator.type == SOCK_STREAM &&
                         (communicator.protocol == 0 || communicator.protocol == IPPROTO_TCP);
  return supported ? kOk : DAT_COMM_NOT_SUPPORTED;
}

}  // namespace dapple
