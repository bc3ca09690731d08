#pragma once

#include "loadtests/results/result.h"
#include "watch/attribution.h"
#include "watch/pool_tally.h"

namespace looplab::loadtests {

// Gives each run the blockers that were seen during it. What also blocks at rest is left to idle.
void add_blockers(Result& result, const std::vector<watch::LoopStall>& stalls);

// Each run gets the pools that the server used. It gets their users only if its health check
// suffered while the loop was not blocked.
void add_pools(Result& result, const std::vector<watch::PoolSample>& samples);

}  // namespace looplab::loadtests
