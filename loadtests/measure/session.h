#pragma once

#include <functional>

#include "loadtests/measure/plan.h"
#include "loadtests/measure/server_process.h"

namespace looplab::loadtests {

// Carries out a plan, step by step, and gathers the result.
class Session {
 public:
  using Progress = std::function<void(std::string_view line)>;

  // Connects, and asks each health check once. Throws with the cause if that fails.
  Session(Plan plan, Result begun, const ServerProcess* server, Progress progress);

  // Whatever stops it early is told in the result, which holds what had been measured.
  Result measure();

 private:
  bool send_first_requests();
  void measure_rounds();
  void find_safe_rate(Workload& workload);

  void measure_idle(const Workload& workload);
  Round apply_load(Workload& workload, double rate, Duration duration);
  void save(const Workload& workload, const std::string& run_name, const Round& round);
  void wait_until_well(const Workload& workload, const Round& round);

  Probing probing_of(const Workload& workload) const;
  std::string idle_name_of(const Workload& workload) const;
  const FirstRequest& slowest_first_request(const Workload& workload) const;
  std::size_t connections_for(const Workload& workload, double rate) const;

  Plan plan_;
  Result result_;
  const ServerProcess* server_;
  Progress progress_;
  std::vector<HealthCheck> health_checks_;  // each once, in order of first use
};

}  // namespace looplab::loadtests
