#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// What the kubelet would have done in the run's worst round, from its fresh probes alone. They come
// more often than the kubelet's, so that each timing of its probes can be replayed.
Liveness judge_liveness(const Run& run, const LivenessProbe& probe);

}  // namespace looplab::loadtests
