#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

enum class LoopSeemed { unknown, blocked, free };

// Whether the health check was slow in `run` because the loop did not turn, or waited for something
// else. To the health probe alone, a full pool can look just like a blocked loop.
LoopSeemed judge_loop(const Run& run, const Run& idle);

}  // namespace looplab::loadtests
