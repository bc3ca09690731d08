#pragma once

#include "common/child_process.h"
#include "loadtests/measure/plan.h"

namespace looplab::loadtests {

// It is thrown apart from the server's last output, which is for the terminal only.
struct ServerDidNotStart : std::runtime_error {
  ServerDidNotStart(const std::string& why, std::string last_output)
      : std::runtime_error{why}, output{std::move(last_output)} {}

  std::string output;
};

// The user's server, started for one measurement and ended with it.
class ServerProcess {
 public:
  // Blocks until each health check passes. Throws if one already answered beforehand, if the
  // server dies, or if `time_to_start` runs out.
  ServerProcess(const std::vector<std::string>& command,
                const std::map<std::string, std::string>& environment, const Plan& plan,
                Duration time_to_start);

  pid_t pid() const { return process_->supervisor(); }

  // "exited with status 1" or the like, if it ends within `wait`.
  std::optional<std::string> how_it_ended(Duration wait = {}) const;
  std::string last_output() const;  // a few lines, fit for a terminal

 private:
  void wait_for_health(Target target, Instant deadline) const;

  const std::vector<Workload>& workloads_;
  std::optional<ChildProcess> process_;
};

}  // namespace looplab::loadtests
