#pragma once

#include "common/child_process.h"
#include "loadtests/measure/plan.h"
#include "loadtests/measure/secrets.h"

namespace looplab::loadtests {

// The user's server, started for one measurement and ended with it.
class ServerProcess {
 public:
  // Blocks until each health check passes. Throws if one already answered beforehand, if the
  // server dies, or if `time_to_start` runs out.
  ServerProcess(const std::vector<std::string>& command,
                const std::map<std::string, std::string>& environment, const Plan& plan,
                Duration time_to_start);

  // "exited with status 1" or the like, if it ends within `wait`.
  std::optional<std::string> how_it_ended(Duration wait = {}) const;
  std::string last_output() const;  // a few lines, fit for a terminal

 private:
  void wait_for_health(Target target, Instant deadline) const;

  Secrets secrets_;
  std::optional<ChildProcess> process_;
};

}  // namespace looplab::loadtests
