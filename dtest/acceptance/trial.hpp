// The tests that have two ends. Both ends make the same kind of object from the same order.
#pragma once

#include <bit>
#include <functional>
#include <memory>

#include "dtest/acceptance/order.hpp"
#include "dtest/acceptance/threads.hpp"
#include "dtest/common/endpoint.hpp"
#include "dtest/common/output.hpp"

namespace dapple::tools::acceptance {

// What one end works with.
struct Side {
  const Order& order;
  const Adapter& adapter;
  bool is_server;
  Seconds timeout;
  Alarm& alarm;
};

struct OtherSide {
  std::endian byte_order;
  Destination server;  // With the first of the test's qualifiers. Only the client needs it.
};

// Making one gets all its endpoints and memory.
class Trial {
 public:
  explicit Trial(const Side& side) : side_(side), memory_(side.order.bytes()) {
    require_room(side.order, side.adapter);
  }
  virtual ~Trial() = default;

  // At the server. Each connection has a qualifier of its own, counted from `first`.
  virtual void listen(DAT_CONN_QUAL first) = 0;
  // Calls `meanwhile` several times a second, with the fraction that is done.
  virtual void run(const OtherSide& other, const std::function<void(double)>& meanwhile) = 0;
  // At the client, after a run that has passed.
  virtual void report(Output& output) const = 0;

 protected:
  Side side_;

 private:
  MemoryShare memory_;
};

std::unique_ptr<Trial> make_transaction(const Side& side);
std::unique_ptr<Trial> make_performance(const Side& side);

inline std::unique_ptr<Trial> make_trial(const Side& side) {
  return side.order.test == Test::transaction ? make_transaction(side) : make_performance(side);
}

}  // namespace dapple::tools::acceptance
