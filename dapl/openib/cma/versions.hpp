// What librdmacm offers only from rdma-core 23 on, for queue pairs that are not an id's own.
#pragma once

#include <rdma/rdma_cma.h>

namespace dapple::transport {

// rdma_init_qp_attr.
int learn_path(rdma_cm_id& id, ibv_qp_attr& attributes, int& mask);

// rdma_establish. Version 22 never needs it: it confirms by itself, and reports
// the peer's reply as RDMA_CM_EVENT_ESTABLISHED.
int confirm_reply(rdma_cm_id& id);

}  // namespace dapple::transport
