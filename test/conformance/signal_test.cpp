// Which waits a signal handler ends.
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "test/conformance/scenes.hpp"

namespace dapple::test {
namespace {

std::atomic<int> signals_handled{0};

class Signals : public OneAdapter {
 protected:
  ~Signals() override { std::signal(SIGUSR1, SIG_DFL); }

  void SetUp() override {
#ifdef __SANITIZE_THREAD__
    GTEST_SKIP() << "ThreadSanitizer puts off a handler until the thread's next library call";
#endif
  }

  static void interrupt(const BlockedCall& call, int flags) {
    struct sigaction action {};
    action.sa_handler = [](int) { ++signals_handled; };
    action.sa_flags = flags;
    sigaction(SIGUSR1, &action, nullptr);
    const int before = signals_handled;
    syscall(SYS_tgkill, getpid(), call.thread_id(), SIGUSR1);
    require(eventually([&] { return signals_handled != before; }), "the handler did not run");
  }
};

TEST_F(Signals, ThatRestartLeaveAWaitForConnectionsAlone) {
  for (const unsigned stream : {DAT_EVD_CR_FLAG, DAT_EVD_CONNECTION_FLAG}) {
    const Evd evd = ia.make_evd(stream | DAT_EVD_SOFTWARE_FLAG);
    EvdWaiter waiter(evd);
    interrupt(waiter.call, SA_RESTART);
    EXPECT_TRUE(waiter.call.stays_blocked());
    ASSERT_OK(post_software_event(evd));
    EXPECT_OK(waiter.call.result());
  }
}

TEST_F(Signals, ThatRestartLeaveAWaitOnACnoAlone) {
  const Cno cno = ia.make_cno();
  const Evd evd = ia.make_evd(DAT_EVD_SOFTWARE_FLAG, kQueueLength, cno);
  CnoWaiter waiter(cno);
  interrupt(waiter.call, SA_RESTART);
  EXPECT_TRUE(waiter.call.stays_blocked());
  ASSERT_OK(post_software_event(evd));
  EXPECT_OK(waiter.call.result());
}

TEST_F(Signals, ThatDoNotRestartEndAnyWait) {
  if (!signals_end_timed_waits()) GTEST_SKIP() << "before Linux 5.16 no signal ends a timed wait for connections";
  for (const unsigned stream : {DAT_EVD_CONNECTION_FLAG, DAT_EVD_DTO_FLAG}) {
    const Evd evd = ia.make_evd(stream);
    EvdWaiter waiter(evd);
    interrupt(waiter.call, 0);
    EXPECT_DAT(DAT_INTERRUPTED_CALL, waiter.call.result());
  }
  const Cno cno = ia.make_cno();
  const Evd evd = ia.make_evd(DAT_EVD_SOFTWARE_FLAG, kQueueLength, cno);
  CnoWaiter waiter(cno);
  interrupt(waiter.call, 0);
  EXPECT_DAT(DAT_INTERRUPTED_CALL, waiter.call.result());
}

}  // namespace
}  // namespace dapple::test
