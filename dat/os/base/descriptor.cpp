#include "dat/os/base/descriptor.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <cstdint>

#include "dat/os/base/wait.hpp"

namespace dapple::os {

namespace {

// One bit for each descriptor that Linux allows by default. Bits need no lock, which a fork could copy while it is
// held.
constexpr unsigned kMarkedWords = (1U << 20) / 64;
constinit std::atomic<std::uint64_t> marks[kMarkedWords] = {};
constinit std::atomic<unsigned> words_in_use{0};

void close_marked() {
  const int error = errno;
  const NoCancel no_cancel;
  for (unsigned word = 0; word < words_in_use.load(); ++word) {
    for (std::uint64_t bits = marks[word].exchange(0); bits != 0; bits &= bits - 1) {
      close(static_cast<int>(word * 64) + std::countr_zero(bits));
    }
  }
  errno = error;
}

[[gnu::constructor(101)]] void follow_forks() { pthread_atfork(nullptr, nullptr, close_marked); }

}  // namespace

void close_in_children(int fd, bool closed) {
  const unsigned word = static_cast<unsigned>(fd) / 64;
  if (word >= kMarkedWords) return;
  const std::uint64_t bit = std::uint64_t{1} << (fd % 64);
  if (!closed) {
    marks[word].fetch_and(~bit);
    return;
  }
  for (unsigned used = words_in_use.load(); used <= word && !words_in_use.compare_exchange_weak(used, word + 1);) {
  }
  marks[word].fetch_or(bit);
}

void Descriptor::reset(int fd) {
  const int old = std::exchange(fd_, fd);
  if (old < 0) return;
  const int error = errno;
  // Through libc, because sanitizers and socket accelerators track descriptors there.
  NoCancel no_cancel;
  close(old);
  errno = error;
}

void Socket::shut_down() const {
  const int error = errno;
  if (is_open()) shutdown(get(), SHUT_RDWR);
  errno = error;
}

bool set_nonblocking(int fd) {
  const int flags = fcntl(fd, F_GETFL);
  return flags >= 0 && fcntl(fd, F_SETFL, flags | O_NONBLOCK) == 0;
}

}  // namespace dapple::os
