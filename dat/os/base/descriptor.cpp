#include "dat/os/base/descriptor.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "dat/os/base/wait.hpp"

namespace dapple::os {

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
