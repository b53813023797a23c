#include "test/conformance/concurrency.hpp"

#include <unistd.h>

#include <fstream>
#include <future>
#include <latch>
#include <vector>

namespace dapple::test {
namespace {

bool is_asleep(pid_t thread_id) {
  std::ifstream stat("/proc/self/task/" + std::to_string(thread_id) + "/stat");
  std::string line;
  return std::getline(stat, line) && line.substr(line.rfind(')')).starts_with(") S");
}

void await(const std::function<bool()>& condition) {
  while (!eventually(condition)) {
  }
}

}  // namespace

void in_parallel(int count, const std::function<void(int)>& body) {
  std::latch start(count);
  std::vector<std::future<void>> threads(static_cast<size_t>(count));
  int index = 0;
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&, own = index++] {
      start.arrive_and_wait();
      body(own);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

struct BlockedCall::Future : std::future<DAT_RETURN> {};

BlockedCall::BlockedCall(const std::function<DAT_RETURN()>& call)
    : result_(new Future{std::async(std::launch::async, [this, call] {
        thread_id_ = gettid();
        return call();
      })}) {
  // One look could catch the thread waiting for a lock on its way in.
  constexpr int kLooks = 5;
  int looks = 0;
  const auto settled = [&] {
    looks = thread_id_ != 0 && is_asleep(thread_id_) ? looks + 1 : 0;
    return looks == kLooks || returns_within({});
  };
  if (!eventually(settled)) fail("the call neither sleeps nor returns");
}

BlockedCall::~BlockedCall() = default;

bool BlockedCall::returns_within(Duration limit) const { return result_->wait_for(limit) == std::future_status::ready; }

DAT_RETURN BlockedCall::result(Where where) {
  if (!returns_within(kPatience)) fail("the call is still blocked", where);
  return result_->get();
}

bool signals_end_timed_waits() {
  constexpr long kFutexWaitv = 449;
  return syscall(kFutexWaitv, nullptr, 0L, 0L, nullptr, 0L) != 0 && errno == EINVAL;
}

EvdWaiter::EvdWaiter(DAT_EVD_HANDLE evd, DAT_COUNT threshold)
    : call([this, evd, threshold] { return dat_evd_wait(evd, kLongWait, threshold, &event, &more); }) {
  const auto owns_the_evd = [&] {
    DAT_EVENT none;
    return call.returns_within({}) || DAT_GET_TYPE(dat_evd_dequeue(evd, &none)) == DAT_INVALID_STATE;
  };
  if (!eventually(owns_the_evd)) fail("a dequeue is not refused while another thread waits");
}

CnoWaiter::CnoWaiter(DAT_CNO_HANDLE cno) : call([this, cno] { return dat_cno_wait(cno, kLongWait, &evd); }) {}

Stall::Stall(const Adapter& ia) : cno_(ia.make_cno()), evd_(ia.make_evd(DAT_EVD_SOFTWARE_FLAG, kQueueLength, cno_)) {
  step();
}

Stall::~Stall() {
  releases_ = holds_.load();
  await([&] { return returns_ == holds_; });
}

void Stall::step() {
  const int held = holds_;
  DAT_EVENT event{};
  event.event_number = DAT_SOFTWARE_EVENT;
  try_dequeue(evd_);
  REQUIRE_OK(dat_cno_modify_agent(cno_, {this, hold}));
  REQUIRE_OK(dat_evd_post_se(evd_, &event));
  releases_ = held;
  if (!eventually([&] { return holds_ > held; })) fail("the proxy agent did not run");
}

void Stall::hold(DAT_PVOID self, DAT_EVD_HANDLE /*evd*/) {
  Stall& stall = *static_cast<Stall*>(self);
  const int turn = ++stall.holds_;
  await([&] { return stall.releases_ >= turn; });
  ++stall.returns_;
}

}  // namespace dapple::test
