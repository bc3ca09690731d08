#pragma once

#include <optional>

#include "loadtests/load/load.h"
#include "loadtests/measure/health_check.h"
#include "loadtests/measure/probe.h"
#include "watch/threads/server_loops.h"

// The measurement that `demo` and `run` share. Each call runs a loop of its own, and blocks.

namespace looplab::loadtests {

struct Probing {
  HealthCheck health;
  std::optional<Target> ready;
  Duration duration{};
  Duration patience = 8s;  // for late answers and recovery, once a load has ended
  double rate = 100;
  LivenessProbe liveness;
  Duration longest_wait = Probe::kUsualWait;  // the worst that this load is likely to do to a probe
  Duration load_delay{};                      // from the start of the round

  threads::ServerLoops* loops = nullptr;  // to sample while a probe has waited for `worrying_wait`
  Duration worrying_wait{};
};

struct Round {
  Figures figures;
  Instant began;
  Instant ended;  // when the load stopped; replies may have come later
};

// Probes for the whole duration, beside the load if there is one. After Ctrl-C it ends early, with
// what the probes saw until then.
Round measure_round(const Probing& probing, const LoadPlan* plan);

struct Recovering {
  Duration backlog{};  // of work that was moved off the loop, which no probe would show
  Duration quick{};    // an answer within this is as good as at rest
  std::function<void(Duration left)> on_silence;
};

// Waits for the health check to answer quickly, and to go on doing so for a moment. A server that
// is silent when the patience ends is probed on, until the kubelet would have restarted it.
void wait_for_recovery(Figures& step, Instant began, const Probing& probing,
                       const Recovering& recovering);

}  // namespace looplab::loadtests
