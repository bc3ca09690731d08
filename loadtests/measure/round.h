#pragma once

#include <optional>

#include "loadtests/load/wrk.h"
#include "loadtests/results/result.h"

// The measurement that `demo` and `run` share. Each call runs a loop of its own, and blocks.

namespace looplab::loadtests {

struct Probing {
  Target health;
  std::optional<Target> ready;
  std::chrono::seconds duration;
  Duration patience = 8s;  // for late answers and recovery, once a load has ended
};

struct Round {
  Figures figures;
  Instant load_ended;
};

// Probes for the whole duration while wrk applies `load`, if there is one.
Round measure_round(const Probing& probing, const Load* load);

// Throws unless the health URL answers at all, and exists.
void check_health_url(const Probing& probing);

// Waits for the server to work off what `round` left behind. False if patience runs out first.
bool wait_for_recovery(const Probing& probing, const Round& round, std::size_t connections,
                       const ProbeFigures& idle);

}  // namespace looplab::loadtests
