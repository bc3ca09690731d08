#pragma once

#include <optional>

#include "loadtests/load/load.h"
#include "loadtests/measure/health_check.h"

// The measurement that `demo` and `run` share. Each call runs a loop of its own, and blocks.

namespace looplab::loadtests {

struct Probing {
  HealthCheck health;
  std::optional<Target> ready;
  Duration duration{};
  Duration patience = 8s;  // for late answers and recovery, once a load has ended
  double rate = 100;
  LivenessProbe liveness;
  Duration longest_wait{};  // the worst that this load is likely to do to a probe
};

struct Round {
  Figures figures;
  Instant began;
  Instant ended;  // when the load stopped; replies may have come later
};

// Probes for the whole duration, beside the load if there is one. After Ctrl-C it ends early, with
// what the probes saw until then.
Round measure_round(const Probing& probing, const LoadPlan* plan);

// Waits for the health check to answer within `quick`, and to go on doing so for a moment. Work
// that was moved off the loop does not show there, so it first waits for as long as `backlog`.
Recovery wait_for_recovery(const Probing& probing, Duration backlog, Duration quick);

}  // namespace looplab::loadtests
