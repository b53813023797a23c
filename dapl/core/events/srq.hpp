#pragma once

#include <cstdint>

#include "dapl/core/events/operation.hpp"
#include "dapl/core/object/object.hpp"
#include "dapl/transport/data_path.hpp"
#include "dat/os/base/lock.hpp"
#include "dat/os/heap/array.hpp"

namespace dapple {

class Pz;
class WorkQueue;

// A shared receive queue. Its buffers complete in any order and on any EVD, so their operations form a pool.
class Srq : public Object {
 public:
  static constexpr DAT_HANDLE_TYPE kType = DAT_HANDLE_TYPE_SRQ;
  static constexpr Status kInvalid{DAT_INVALID_HANDLE, DAT_INVALID_HANDLE_SRQ};

  Srq(Pz& pz, int segments);

  static Status create(Adapter& adapter, DAT_PZ_HANDLE pz, DAT_SRQ_ATTR* attributes, DAT_SRQ_HANDLE* handle);
  Status query(DAT_SRQ_PARAM_MASK mask, DAT_SRQ_PARAM* result);
  Status resize(DAT_COUNT depth);
  Status set_low_watermark(DAT_COUNT watermark);
  Status free();
  void destroy();

  // Needs no control lock.
  Status post(DAT_COUNT count, DAT_LMR_TRIPLET* segments, DAT_DTO_COOKIE cookie);
  // Under the EVD's lock.
  void complete(Operation& operation, const transport::Completion& completion);

  int capacity() const { return capacity_; }
  const Pz& pz() const { return pz_; }
  transport::SharedQueue& queue() { return *queue_; }
  void add_user() { ++users_; }
  void remove_user() { --users_; }
  // After this, the next enrol() cannot fail.
  [[nodiscard]] bool make_room();
  void enrol(std::uint32_t queue_pair, WorkQueue& receives);
  void dismiss(std::uint32_t queue_pair, const WorkQueue& receives);

 private:
  struct Member {
    std::uint32_t queue_pair;
    WorkQueue* receives;
  };

  Status open(const DAT_SRQ_ATTR& attributes);
  void release_resources();
  Status add_operations(int capacity);
  Status post_now(transport::Segments segments, DAT_DTO_COOKIE cookie);
  Member* position_of(std::uint32_t queue_pair);
  int available();
  void on_low();

  Pz& pz_;
  const int segments_;
  int users_ = 0;
  int low_watermark_ = DAT_SRQ_LW_DEFAULT;

  os::SpinLock lock_;  // Guards the rest. Members change only under the control lock too.
  transport::SharedQueue* queue_ = nullptr;
  int depth_ = 0;
  int capacity_ = 0;
  int posted_ = 0;
  Operation* spare_ = nullptr;  // Linked through their cookies.
  os::Array<os::Array<Operation>> pools_;
  os::Array<Member> members_;  // By queue pair.
};

}  // namespace dapple
