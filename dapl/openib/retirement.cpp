// A queue pair's verbs object goes on a worker. The pair itself stays until then, since the device's events point to
// it.
#include <tuple>

#include "dapl/openib/queues.hpp"
#include "dat/os/heap/heap.hpp"

namespace dapple::transport {
namespace {

struct Retirement : Job {
  Retirement(QueuePair* retired, Callback<> on_destroyed) : pair(retired), destroyed(on_destroyed) {
    work = Callback<>::to<&Retirement::destroy_verbs>(this);
    done = Callback<>::to<&Retirement::finish>(this);
  }

  void destroy_verbs() const { ibv_destroy_qp(pair->verbs); }
  void finish() {
    const Callback<> tell = destroyed;
    pair->verbs = nullptr;
    os::destroy(pair);
    os::destroy(this);
    tell();
  }

  QueuePair* const pair;
  const Callback<> destroyed;
};

}  // namespace

bool retire(QueuePair* pair, Workers& workers, Callback<> destroyed) {
  pair->observer = {};
  os::Owned<Retirement> retirement = os::Make<Retirement>{}(pair, destroyed);
  if (retirement != nullptr && workers.start(*retirement)) {
    std::ignore = retirement.release();
    return false;
  }
  destroy(pair);
  return true;
}

}  // namespace dapple::transport
