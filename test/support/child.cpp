#include "test/support/child.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "test/support/capture.hpp"
#include "test/support/result.hpp"

namespace dapple::test {
namespace {

[[noreturn]] void run_as_child(const std::function<void(const Channel&)>& body, int socket, pid_t parent) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  int status = 0;
  try {
    body(Channel(socket));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "child %d: %s\n", getpid(), error.what());
    status = 1;
  }
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

Channel::~Channel() { close(socket_); }

void Channel::put_bytes(const void* data, size_t size) const {
  if (TEMP_FAILURE_RETRY(send(socket_, data, size, MSG_NOSIGNAL)) < 0) fail_system("writing to the other process");
}

void Channel::take_bytes(void* data, size_t size, Duration limit) const {
  pollfd readable{.fd = socket_, .events = POLLIN, .revents = 0};
  const auto milliseconds = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(limit).count());
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, milliseconds)) != 1) fail("the other process stays silent");
  const ssize_t received = recv(socket_, data, size, MSG_TRUNC);
  if (received <= 0) fail("the other process has gone");
  if (static_cast<size_t>(received) != size) fail("the other process sent something else");
}

Child::Child(const std::function<void(const Channel&)>& body) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) fail_system("socketpair");
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ == 0) {
    close(sockets[0]);
    run_as_child(body, sockets[1], parent);
  }
  close(sockets[1]);
  channel_.emplace(sockets[0]);
  if (pid_ < 0) fail_system("fork");
}

Child::~Child() {
  if (status_) return;
  kill(pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Child::signal(int number) const {
  if (status_) fail("the child has already ended");
  if (kill(pid_, number) != 0) fail_system("kill");
}

int Child::wait(Duration limit) {
  if (!status_) {
    int raw = 0;
    if (!eventually([&] { return waitpid(pid_, &raw, WNOHANG) == pid_; }, limit)) fail("the child is still running");
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return *status_;
}

Outcome run_program(std::vector<std::string> arguments, std::vector<std::string> settings, Duration limit) {
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
  const Transcript out;
  const Transcript err;
  Child child([&](const Channel&) {
    dup2(out.descriptor(), STDOUT_FILENO);
    dup2(err.descriptor(), STDERR_FILENO);
    for (std::string& setting : settings) {
      const bool removes = setting.find('=') == std::string::npos;
      if ((removes ? unsetenv(setting.c_str()) : putenv(setting.data())) != 0) fail_system(setting);
    }
    execvp(argv[0], argv.data());
    fail_system(arguments[0]);
  });
  const int status = child.wait(limit);
  return {status, out.text(), err.text()};
}

std::string run_shell(const std::string& command, Duration limit) {
  const Outcome outcome = run_program({"sh", "-c", command}, {}, limit);
  if (outcome.status != 0) fail("'" + command + "' failed: " + outcome.out + outcome.err);
  return outcome.out;
}

}  // namespace dapple::test
