#include "dapl/openib/cma/versions.hpp"

#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

// These two are null in version 22, whose header does not declare them.
extern "C" [[gnu::weak]] int cm_init_qp_attr(rdma_cm_id*, ibv_qp_attr*, int*) __asm__("rdma_init_qp_attr");
extern "C" [[gnu::weak]] int cm_establish(rdma_cm_id*) __asm__("rdma_establish");
// Every libibverbs exports this, and declares it in a header that is not installed.
extern "C" void ibv_copy_qp_attr_from_kern(ibv_qp_attr* to, ib_uverbs_qp_attr* from);

namespace dapple::transport {
namespace {

// Where every release of version 22 keeps the kernel's number for an id.
struct IdOfVersion22 {
  rdma_cm_id id;
  void* pointers[2];
  std::size_t size;
  int counts[3];
  pthread_cond_t condition;
  pthread_mutex_t mutex;
  std::uint32_t handle;
};

// RDMA_USER_CM_CMD_INIT_QP_ATTR. The kernel's header for it cannot be included beside librdmacm's.
struct PathCommand {
  std::uint32_t number = 11;
  std::uint16_t body_size = 16;
  std::uint16_t answer_size = sizeof(ib_uverbs_qp_attr);
  std::uint64_t answer;
  std::uint32_t id;
  std::uint32_t state;
};

}  // namespace

int learn_path(rdma_cm_id& id, ibv_qp_attr& attributes, int& mask) {
  if (cm_init_qp_attr != nullptr) return cm_init_qp_attr(&id, &attributes, &mask);
  ib_uverbs_qp_attr answer{};
  const PathCommand command{.answer = reinterpret_cast<std::uintptr_t>(&answer),
                            .id = reinterpret_cast<IdOfVersion22&>(id).handle,
                            .state = attributes.qp_state};
  if (write(id.channel->fd, &command, sizeof command) != sizeof command) return -1;
  ibv_copy_qp_attr_from_kern(&attributes, &answer);
  mask = static_cast<int>(answer.qp_attr_mask);
  return 0;
}

int confirm_reply(rdma_cm_id& id) { return cm_establish(&id); }

}  // namespace dapple::transport
