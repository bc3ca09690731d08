#include "common/foreground_process.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <system_error>
#include <thread>

#include "common/child_process.h"
#include "common/files.h"

namespace looplab {
namespace {

// A test often ends its server as soon as it has the last reply, which may have been a slow one.
constexpr Duration kTimeToReportLastStall = 150ms;

}  // namespace

ForegroundProcess::ForegroundProcess(const std::vector<std::string>& command,
                                     const std::map<std::string, std::string>& environment) {
  const std::vector<std::string> variables = environment_with(environment);
  sigset_t inherited;
  sigemptyset(&signals_);
  for (const int number :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH})
    sigaddset(&signals_, number);
  std::signal(SIGCHLD, SIG_DFL);  // if it were ignored, the child's status would be lost
  sigprocmask(SIG_BLOCK, &signals_, &inherited);
  child_ = fork();
  if (child_ < 0) throw std::system_error{errno, std::generic_category(), "cannot start a process"};
  if (child_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGPIPE, SIG_DFL);
  sigprocmask(SIG_SETMASK, &inherited, nullptr);
  execvpe(command[0].c_str(), as_c_strings(command).data(), as_c_strings(variables).data());
  write_all(STDERR_FILENO,
            fmt::format("looplab: cannot run {}: {}\n", command[0], std::strerror(errno)));
  _exit(127);
}

void ForegroundProcess::take_signal(Duration longest) {
  const timespec timeout{longest / 1s, (longest % 1s) / 1ns};
  siginfo_t signal{};
  if (sigtimedwait(&signals_, &signal, &timeout) <= 0 || signal.si_signo == SIGCHLD) return;
  const bool asks_to_stop = signal.si_signo == SIGHUP || signal.si_signo == SIGINT ||
                            signal.si_signo == SIGQUIT || signal.si_signo == SIGTERM;
  if (asks_to_stop && !asked_to_stop_at_) asked_to_stop_at_ = Clock::now();
  const bool came_from_keyboard = signal.si_code == SI_KERNEL && signal.si_signo != SIGHUP;
  if (came_from_keyboard || child_ == 0) return;  // the keyboard reaches both processes by itself
  std::this_thread::sleep_for(kTimeToReportLastStall);
  kill(child_, signal.si_signo);
}

int ForegroundProcess::wait() {
  int status = 0;
  // The first process of a container also inherits every orphan.
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) != child_;) {
    if (ended <= 0) take_signal(1h);
  }
  child_ = 0;
  take_signal(0s);  // which may have ended it, by the keyboard
  return status;
}

int pass_on(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int number = WTERMSIG(wait_status);
  if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
    std::signal(number, SIG_DFL);
    std::raise(number);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
  }
  return 128 + number;
}

}  // namespace looplab
