// Child processes that cannot outlive the test.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "test/support/patience.hpp"

namespace dapple::test {

// One end of a line between parent and child. Taking fails if the other end has gone or stays silent.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  ~Channel();

  template <typename Value>
  void put(const Value& value) const {
    static_assert(std::is_trivially_copyable_v<Value>);
    put_bytes(&value, sizeof value);
  }

  template <typename Value>
  Value take(Duration limit = kPatience) const {
    Value value{};
    take_bytes(&value, sizeof value, limit);
    return value;
  }

  void notify() const { put('.'); }
  void await(Duration limit = kPatience) const { take<char>(limit); }

 private:
  void put_bytes(const void* data, size_t size) const;
  void take_bytes(void* data, size_t size, Duration limit) const;

  int socket_;
};

// Runs `body` in a fork, which exits with 0, or with 1 if the body throws. GoogleTest's assertions do not reach the
// parent, so use REQUIRE_OK and fail(). Start it before this process has threads, unless forking is what is tested.
class Child {
 public:
  explicit Child(const std::function<void(const Channel&)>& body);
  Child(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  const Channel& channel() const { return *channel_; }
  void signal(int number) const;

  // The exit code, or 128 plus the signal that ended it. Fails if the child is still running after `limit`.
  int wait(Duration limit = kPatience);

 private:
  pid_t pid_;
  std::optional<Channel> channel_;
  std::optional<int> status_;
};

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Runs a program to its end. A setting is NAME=VALUE, or a bare NAME to remove that variable.
Outcome run_program(std::vector<std::string> arguments, std::vector<std::string> settings = {},
                    Duration limit = kPatience);

// Runs a shell command, which must succeed, and returns its output.
std::string run_shell(const std::string& command, Duration limit = kPatience);

}  // namespace dapple::test
