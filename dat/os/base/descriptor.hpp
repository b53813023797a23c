#pragma once

#include <utility>

namespace dapple::os {

// Owns a file descriptor. Closing keeps errno and is no cancellation point.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Descriptor() { reset(); }

  bool is_open() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1);

 private:
  int fd_ = -1;
};

// A forked child closes such a descriptor at once, so that it keeps no connection or name alive after its parent has
// died or called exec. The mark must be taken off before the descriptor is closed.
void close_in_children(int fd, bool closed);

// A socket that only this process holds. Its connection ends with it even if a child has yet to close its copy.
class Socket {
 public:
  Socket() = default;
  explicit Socket(int fd) : descriptor_(fd) { close_in_children(fd, true); }
  Socket(Socket&& other) noexcept = default;
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket() {
    shut_down();
    close_in_children(get(), false);
  }

  bool is_open() const { return descriptor_.is_open(); }
  int get() const { return descriptor_.get(); }
  // Both ends then read the end of the stream. It keeps errno.
  void shut_down() const;

 private:
  Descriptor descriptor_;
};

// For descriptors that another library opened. On failure errno says why.
[[nodiscard]] bool set_nonblocking(int fd);

}  // namespace dapple::os
