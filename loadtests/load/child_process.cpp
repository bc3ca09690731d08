#include "loadtests/load/child_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>

#include "common/clock.h"
#include "common/text.h"

namespace looplab::loadtests {
namespace {

// For the signal handler. A measurement has at most a server and wrk.
std::array<std::atomic<pid_t>, 4> children;

void replace_child(pid_t old_pid, pid_t new_pid) {
  for (std::atomic<pid_t>& slot : children) {
    if (slot == old_pid) return slot.store(new_pid);
  }
}

void kill_and_reap(pid_t pid) {
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
}

void end_with_children(int signal_number) {
  for (const std::atomic<pid_t>& child : children) {
    if (child != 0) kill_and_reap(child);
  }
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

}  // namespace

ChildProcess::ChildProcess(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments) {
  std::vector<const char*> argv{program.c_str()};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  std::signal(SIGINT, end_with_children);
  std::signal(SIGTERM, end_with_children);

  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw std::system_error{errno, std::generic_category(), "cannot start a process"};
  if (pid_ > 0) {
    replace_child(0, pid_);
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // for the signals that cannot be handled
  if (getppid() != parent) _exit(1);
  dup2(output_.descriptor(), STDOUT_FILENO);
  dup2(output_.descriptor(), STDERR_FILENO);
  execv(argv[0], const_cast<char* const*>(argv.data()));
  perror(argv[0]);
  _exit(127);
}

ChildProcess::~ChildProcess() {
  kill(pid_, SIGKILL);
  replace_child(pid_, 0);
  waitpid(pid_, nullptr, 0);
}

bool ChildProcess::has_ended() const {
  // Without reaping it, so that its id cannot pass to another process before the destructor.
  siginfo_t ended{};
  return waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

bool ChildProcess::wait_for_output(std::string_view text) const {
  const Instant deadline = Clock::now() + 20s;
  for (;;) {
    const bool is_last_look = has_ended() || Clock::now() > deadline;
    if (output().find(text) != std::string::npos) return true;
    if (is_last_look) return false;
    std::this_thread::sleep_for(2ms);
  }
}

std::optional<std::filesystem::path> find_on_path(std::string_view program) {
  const char* path = std::getenv("PATH");
  for (const std::string_view directory : split(path ? path : "", ':')) {
    const std::filesystem::path candidate = std::filesystem::path{directory} / program;
    if (access(candidate.c_str(), X_OK) == 0 && !is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace looplab::loadtests
