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
// gets the signals that are sent to this one. Use it while this process has one thread.
//
//   ForegroundProcess program{{"npm", "test"}, {}};
//   while (!program.wait(20ms)) ...
class ForegroundProcess {
 public:
  ForegroundProcess(const std::vector<std::string>& command,
                    const std::map<std::string, std::string>& environment);

  // Its status as waitpid gives it, once it has ended.
  std::optional<int> wait(Duration longest);

 private:
  sigset_t signals_{};
  pid_t child_;
};

// Ends this process by the signal that ended a program, if that was a request to stop. Otherwise
// returns the exit status that a shell would give.
int pass_on(int wait_status);

}  // namespace looplab
