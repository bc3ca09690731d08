#pragma once

#include "loadtests/results/result.h"
#include "watch/node_watch.h"

namespace looplab::loadtests {

// The same for each stall that one call, one function's own code, or one package caused.
std::string identity_of(const Blocker& blocker);

// Adds stalls up by blocker. Their `at_ms` count from the start of `watched_ms`.
Blocking rank_blockers(const std::vector<LoopStall>& stalls, double watched_ms);

Blocking rank_startup(const NodeWatch& watch);

// Gives each run the blockers that were seen during it. What also blocks at rest is left to idle.
void add_blockers(Result& result, const std::vector<LoopStall>& stalls);

}  // namespace looplab::loadtests
