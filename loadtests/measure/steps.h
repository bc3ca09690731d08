#pragma once

#include <functional>

#include "loadtests/measure/plan.h"

namespace looplab::loadtests {

using Progress = std::function<void(std::string_view line)>;

// The steps that a measurement of one workload is made of. Each blocks, and each deals with trouble
// of the prober's own making, by slowing down or by measuring again.
class Steps {
 public:
  // Connects, and asks the health check once. Throws with the cause if that fails.
  Steps(const Plan& plan, Workload workload, Instant began, Progress progress);

  const Workload& workload() const { return workload_; }
  const std::string& doubt_about_check() const { return probing_.health.doubt; }
  double probe_rate() const { return probing_.rate; }

  std::vector<FirstRequest> send_first_requests();

  // No load. What it shows of the idle server sets the pace of the probes, and what counts as well.
  Figures rest(Duration duration);
  void learn_from(const Steps& other);  // that has rested on the same health check

  // The load, and then the server's recovery from it. Throws after Ctrl-C.
  Figures load(double rate);
  Figures load_flat_out_briefly();

 private:
  Figures load(double rate, Duration duration, std::size_t connections);
  Figures measure(const Probing& asked, const LoadPlan* load);
  bool slow_down_for(const Figures& round, bool is_at_rest);
  Recovery recover_from(const LoadFigures& load) const;
  Message greeting() const;

  const Plan& plan_;
  Workload workload_;
  const Instant began_;
  Progress progress_;
  Probing probing_;
  const double threshold_ms_;
  double quick_ms_;              // an answer within this shows that the server is well
  double first_latency_ms_ = 0;  // of the slowest first request
  double first_blocked_ms_ = 0;  // the longest that a probe waited behind one
};

}  // namespace looplab::loadtests
