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

struct Aftermath {
  Recovery recovery = Recovery::not_checked;  // `frozen` if the last probe timed out
  std::optional<Instant> last_answer;
  Duration longest_wait{};  // for an answer, over however many probes
};

// Waits for the health check to answer within `quick`, and to go on doing so for a moment. Work
// that was moved off the loop does not show there, so it first waits for as long as `backlog`.
Aftermath wait_for_recovery(const Probing& probing, Duration backlog, Duration quick);

}  // namespace looplab::loadtests
