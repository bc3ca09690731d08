#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// Whether the health check was slow in `run` because the loop did not turn. If not, it waited for
// something else. To the health probe alone, a full pool can look just like a blocked loop.
bool was_loop_blocked(const Run& run, const Run& idle);

}  // namespace looplab::loadtests
