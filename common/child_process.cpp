#include "common/child_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "common/supervisor.h"
#include "common/text.h"

namespace looplab {
namespace {

constexpr std::size_t kOutputKept = 64 * 1024;

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options) {
  const std::vector<std::string> variables = environment_with(options.environment);
  const std::vector<char*> environment = as_c_strings(variables);
  const std::vector<char*> argv = as_c_strings(command);
  const pid_t parent = getpid();
  int pipe[2];
  supervisor_ = pipe2(pipe, O_CLOEXEC) == 0 ? fork() : -1;
  if (supervisor_ < 0)
    throw std::system_error{errno, std::generic_category(), "cannot start a process"};
  if (supervisor_ == 0) {
    std::signal(SIGTERM, SIG_DFL);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(pipe[1], STDOUT_FILENO);
    dup2(pipe[1], STDERR_FILENO);
    closefrom(3);
    supervise(parent, argv.data(), environment.data(), options.grace);
  }
  close(pipe[1]);
  collector_ = std::jthread{&ChildProcess::collect_output, this, pipe[0]};
}

ChildProcess::~ChildProcess() {
  kill(supervisor_, SIGTERM);
  waitpid(supervisor_, nullptr, 0);
}

void ChildProcess::collect_output(int pipe) {
  char bytes[kOutputKept];
  for (ssize_t count = 0; (count = read(pipe, bytes, sizeof bytes)) > 0;) {
    const std::scoped_lock lock{mutex_};
    if (output_.size() > 2 * kOutputKept) output_.erase(0, output_.size() - kOutputKept);
    output_.append(bytes, count);
  }
  close(pipe);
}

std::optional<int> ChildProcess::exit_status() const {
  // Without reaping it, so that its id cannot pass to another process before the destructor.
  siginfo_t ended{};
  waitid(P_PID, supervisor_, &ended, WEXITED | WNOHANG | WNOWAIT);
  if (ended.si_pid == 0) return std::nullopt;
  if (ended.si_code != CLD_EXITED) return 128 + ended.si_status;
  if (collector_.joinable()) collector_.join();  // so that the output is whole
  return ended.si_status;
}

std::string ChildProcess::output() const {
  const std::scoped_lock lock{mutex_};
  return output_;
}

bool ChildProcess::wait_for_output(std::string_view text) const {
  const Instant deadline = Clock::now() + 20s;
  for (;;) {
    const bool is_last_chance = exit_status() || Clock::now() > deadline;
    if (output().find(text) != std::string::npos) return true;
    if (is_last_chance) return false;
    std::this_thread::sleep_for(2ms);
  }
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::string describe_ending(int shell_status) {
  const char* signal = shell_status > 128 ? sigabbrev_np(shell_status - 128) : nullptr;
  return signal ? fmt::format("was ended by SIG{}", signal)
                : fmt::format("exited with status {}", shell_status);
}

std::optional<std::filesystem::path> find_on_path(std::string_view program) {
  const char* path = std::getenv("PATH");
  for (const std::string_view directory : split(path ? path : "", ':')) {
    const std::filesystem::path candidate = std::filesystem::path{directory} / program;
    if (access(candidate.c_str(), X_OK) == 0 && !is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    if (!changes.contains(std::string{split(*each, '=').front()})) variables.emplace_back(*each);
  }
  for (const auto& [name, value] : changes) variables.push_back((name + '=').append(value));
  return variables;
}

std::vector<char*> as_c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i)
    pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

}  // namespace looplab
