#include "dapl/openib/fork_marks.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <utility>

#include "dat/os/base/lock.hpp"
#include "dat/os/heap/array.hpp"

// Every libibverbs exports these, and declares them in a header that is not installed.
extern "C" int ibv_dontfork_range(void* base, std::size_t size);
extern "C" int ibv_dofork_range(void* base, std::size_t size);
// This one is null before rdma-core 35, whose header does not declare it.
extern "C" [[gnu::weak]] int verbs_fork_status() __asm__("ibv_is_fork_initialized");

namespace dapple::transport {
namespace {

constexpr int kKernelCopiesPinnedPages = 2;  // IBV_FORK_UNNEEDED.
constexpr std::uint64_t kLargestPage = std::uint64_t{16} << 30;

// A program may hook madvise too, and free regions from there.
bool advise(std::uintptr_t start, std::uintptr_t end, int advice) {
  return syscall(SYS_madvise, start, end - start, advice) == 0;
}

// The marks of this library's regions. Its lock is held only across madvise and the private heap.
class Marks {
 public:
  // Returns 0 or an errno value.
  int add(std::uintptr_t start, std::uintptr_t end, ForkMark& mark) {
    const os::Guard guard(lock_);
    if (!marks_.push_back({})) return ENOMEM;
    // The kernel refuses to split a huge page, which is how its size shows.
    for (auto page = static_cast<std::uint64_t>(getpagesize());; page *= 2) {
      mark = {start / page * page, (end + page - 1) / page * page};
      if (advise(mark.start, mark.end, MADV_DONTFORK)) break;
      if (errno == EINVAL && page < kLargestPage) continue;
      marks_.pop_back();
      return errno;
    }
    marks_.back() = mark;
    std::rotate(std::upper_bound(marks_.begin(), &marks_.back(), mark, starts_before), &marks_.back(), marks_.end());
    return 0;
  }

  void remove(ForkMark mark) {
    const os::Guard guard(lock_);
    marks_.erase(std::find(marks_.begin(), marks_.end(), mark));
    // Part of the range may have been unmapped. The kernel then fails, but only after it has done the rest.
    std::uintptr_t next = mark.start;
    for (const ForkMark& other : marks_) {
      if (other.start >= mark.end) break;
      if (other.start > next) advise(next, other.start, MADV_DOFORK);
      next = std::max(next, other.end);
    }
    if (next < mark.end) advise(next, mark.end, MADV_DOFORK);
    if (marks_.empty()) marks_ = {};
  }

  // libibverbs has unmarked this range, without knowing of the regions in it.
  void restore(std::uintptr_t start, std::uintptr_t end) {
    const os::Guard guard(lock_);
    for (const ForkMark& mark : marks_) {
      if (mark.start < end && start < mark.end) advise(mark.start, mark.end, MADV_DONTFORK);
    }
  }

 private:
  static bool starts_before(const ForkMark& one, const ForkMark& other) { return one.start < other.start; }

  os::Mutex lock_;
  os::Array<ForkMark> marks_;  // By start.
};

// It is never destroyed, since a hook may free a region while the process exits.
alignas(Marks) std::byte marks_storage[sizeof(Marks)];
Marks& marks() { return *std::launder(reinterpret_cast<Marks*>(marks_storage)); }

// A fork waits for this, which is held while pinned pages lack their marks. No hook takes it.
os::Mutex unmarked;

enum class Protection { off, unneeded, needed, unavailable };
Protection protection = Protection::off;

void start_afresh() {
  new (marks_storage) Marks;
  new (&unmarked) os::Mutex;
}

void learn_protection() {
  // From its first range on, libibverbs refuses to turn protection on. So the next call only tells whether it is.
  ibv_dontfork_range(nullptr, 0);
  if (ibv_fork_init() != 0) return;
  protection = Protection::unneeded;
  if (verbs_fork_status != nullptr && verbs_fork_status() == kKernelCopiesPinnedPages) return;
  start_afresh();
  const int error = pthread_atfork([] { unmarked.lock(); }, [] { unmarked.unlock(); }, start_afresh);
  protection = error == 0 ? Protection::needed : Protection::unavailable;
}

ibv_mr* register_uncounted(ibv_pd& domain, void* address, std::size_t length, unsigned access) {
  ibv_mr* region = register_memory(domain, address, length, access);
  if (region != nullptr) ibv_dofork_range(address, length);
  return region;
}

ibv_mr* register_marked(ibv_pd& domain, void* address, std::size_t length, unsigned access, ForkMark& mark) {
  const os::Guard guard(unmarked);
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  ibv_mr* region = register_uncounted(domain, address, length, access);
  const int error = region == nullptr ? errno : marks().add(start, start + length, mark);
  if (error == 0) return region;
  if (region != nullptr) deregister_with_own_mark(*region);
  marks().restore(start, start + length);
  errno = error;
  return nullptr;
}

}  // namespace

ibv_mr* register_memory(ibv_pd& domain, void* address, std::size_t length, unsigned access) {
  // The macro of this name would call a function that rdma-core lacks before version 28.
  return (ibv_reg_mr)(&domain, address, length, static_cast<int>(access));
}

ibv_mr* register_with_own_mark(ibv_pd& domain, void* address, std::size_t length, unsigned access, ForkMark& mark) {
  static constinit pthread_once_t learned = PTHREAD_ONCE_INIT;
  pthread_once(&learned, learn_protection);
  switch (protection) {
    case Protection::off:
      return register_memory(domain, address, length, access);
    case Protection::unneeded:
      return register_uncounted(domain, address, length, access);
    case Protection::needed:
      return register_marked(domain, address, length, access, mark);
    default:
      errno = ENOMEM;
      return nullptr;
  }
}

void remove_mark(ForkMark mark) {
  if (mark != ForkMark{}) marks().remove(mark);
}

int deregister_with_own_mark(ibv_mr& region) {
  // libibverbs gives back the range that the record names.
  const std::size_t length = std::exchange(region.length, 0);
  const int error = ibv_dereg_mr(&region);
  if (error != 0) region.length = length;
  return error;
}

}  // namespace dapple::transport
