#include "common/supervisor.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "common/child_process.h"

namespace looplab {
namespace {

// Nothing here allocates: another thread may have held the allocator's lock at the fork.

[[noreturn]] void become_program(char* const* argv, char* const* environment) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  execvpe(argv[0], argv, environment);
  std::perror(argv[0]);
  _exit(127);
}

// Orphans become children of this process, so repeating this reaches every descendant.
void signal_all(pid_t group, int number) {
  kill(-group, number);
  char children[4096] = {};
  const int file = open("/proc/thread-self/children", O_RDONLY);
  if (read(file, children, sizeof children - 1) > 0) {
    char* next = children;
    while (const auto child = static_cast<pid_t>(std::strtol(next, &next, 10))) {
      if (*next == ' ' && getpgid(child) != group) kill(child, number);
    }
  }
  close(file);
}

}  // namespace

void supervise(pid_t parent, char* const* argv, char* const* environment, Duration grace) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  setsid();  // so that Ctrl-C goes to the parent alone, which decides when this ends
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);

  const pid_t program = fork();
  if (program < 0) _exit(127);
  if (program == 0) become_program(argv, environment);
  setpgid(program, program);

  int status = 0;
  Instant kill_at = Instant::max();
  for (;;) {
    const timespec period{.tv_nsec = 10'000'000};
    const bool is_ending = kill_at != Instant::max();
    const bool was_told_to_end =
        sigtimedwait(&awaited, nullptr, is_ending ? &period : nullptr) == SIGTERM;
    int how = 0;
    while (const pid_t ended = waitpid(-1, &how, WNOHANG)) {
      if (ended < 0) _exit(status);
      if (ended == program) status = shell_status(how);
    }
    if (!is_ending && (was_told_to_end || status != 0)) {
      signal_all(program, SIGTERM);
      kill_at = Clock::now() + (was_told_to_end ? grace : std::min<Duration>(grace, 200ms));
    }
    if (Clock::now() >= kill_at) signal_all(program, SIGKILL);
  }
}

}  // namespace looplab
