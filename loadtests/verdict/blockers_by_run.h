#pragma once

#include "loadtests/results/result.h"
#include "watch/attribution.h"

namespace looplab::loadtests {

// Gives each run the blockers that were seen during it. What also blocks at rest is left to idle.
void add_blockers(Result& result, const std::vector<watch::LoopStall>& stalls);

}  // namespace looplab::loadtests
