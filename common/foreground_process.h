#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"

namespace looplab {

// A program that runs as if in this one's place: it has the same terminal and standard streams, and
// gets the signals that are sent to this one. Start it while this process has one thread.
//
//   ForegroundProcess program{{"npm", "test"}, {}};
//   const int status = program.wait();
class ForegroundProcess {
 public:
  ForegroundProcess(const std::vector<std::string>& command,
                    const std::map<std::string, std::string>& environment);

  int wait();  // for it to end; gives its status as waitpid does

  // When a signal first asked this process to stop, if one has.
  std::optional<Instant> asked_to_stop_at() const { return asked_to_stop_at_; }

  // Waits this long at most for a signal, and passes it on while the program lives.
  void take_signal(Duration longest);

 private:
  sigset_t signals_{};
  pid_t child_;
  std::optional<Instant> asked_to_stop_at_;
};

// Ends this process by the signal that ended a program, if that was a request to stop. Otherwise
// returns the exit status that a shell would give.
int pass_on(int wait_status);

}  // namespace looplab
