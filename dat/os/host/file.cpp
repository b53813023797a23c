#include "dat/os/host/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "dat/os/base/wait.hpp"

namespace dapple::os {
namespace {

Descriptor open_for_reading(const char* path) {
  NoCancel no_cancel;
  return Descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
}

ssize_t read_some(const Descriptor& file, std::span<char> room) {
  NoCancel no_cancel;
  return TEMP_FAILURE_RETRY(read(file.get(), room.data(), room.size()));
}

}  // namespace

int read_file(const char* path, std::size_t limit, Array<char>& contents) {
  contents.clear();
  const Descriptor file = open_for_reading(path);
  if (!file.is_open()) return errno;
  for (;;) {
    char piece[4096];
    const ssize_t count = read_some(file, piece);
    if (count <= 0) return count == 0 ? 0 : errno;
    const auto size = static_cast<std::size_t>(count);
    if (size > limit - contents.size()) return EFBIG;
    if (!contents.resize(contents.size() + size)) return ENOMEM;
    std::memcpy(contents.end() - size, piece, size);
  }
}

LineReader::LineReader(const char* path) : file_(open_for_reading(path)) {}

bool LineReader::refill() {
  const ssize_t count = read_some(file_, piece_);
  piece_size_ = count > 0 ? static_cast<std::size_t>(count) : 0;
  position_ = 0;
  return count > 0;
}

char* LineReader::next() {
  std::size_t length = 0;
  for (;;) {
    const bool at_end = position_ == piece_size_ && !refill();
    if (at_end && length == 0) return nullptr;
    const char character = at_end ? '\n' : piece_[position_++];
    if (character == '\n') break;
    if (length < sizeof line_ - 1) line_[length++] = character;
  }
  line_[length] = '\0';
  return line_;
}

}  // namespace dapple::os
