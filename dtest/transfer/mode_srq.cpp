// Several connections that share one receive queue at each end.
#include "dtest/transfer/echoes.hpp"
#include "dtest/transfer/modes.hpp"

namespace dapple::tools {

void run_srq(Session& session) {
  constexpr std::uint32_t kUsualBytes = 1024;
  const Plan& plan = session.plan;
  session.require(plan.unshared || session.adapter.attributes().max_srqs > 0, "shared receive queues");
  run_echoes(session, plan.unshared ? "unshared ping-pong" : "shared-queue ping-pong",
             {plan.bytes.value_or(kUsualBytes), plan.datagrams, !plan.unshared});
}

}  // namespace dapple::tools
