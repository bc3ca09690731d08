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
  Duration longest_wait{};  // that a probe can be expected to have
};

struct Round {
  Figures figures;
  Instant began;
  Instant ended;  // the load; replies may have come later
};

// Probes for the whole duration, beside the load if there is one. After Ctrl-C it ends early, with
// what the probes saw until then.
Round measure_round(const Probing& probing, const LoadPlan* load);

// Waits for the server to work off what `round` left behind, and then to stay well for a moment.
// False if patience runs out first. `usual_ms` is what a new connection takes when idle.
bool wait_for_recovery(const Probing& probing, const Round& round, double usual_ms);

}  // namespace looplab::loadtests
