#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// What the kubelet would have done during one round, from its fresh probes. They come more often
// than the kubelet's, so that each timing of its probes can be replayed.
Liveness judge_liveness(const Figures& round, const LivenessProbe& probe);

// One plain sentence.
std::string describe_liveness(const Run& run);

}  // namespace looplab::loadtests
