#pragma once

#include "watch/attribution.h"

namespace looplab::watch {

// The same for each stall that one call, one function's own code, or one package caused.
std::string identity_of(const Blocker& blocker);

// Adds stalls up by blocker. Their `at_ms` count from the start of `watched_ms`. With a
// `watched_ms` of 0 there is no timeline, and so there are no spans.
Blocking rank_blockers(const std::vector<LoopStall>& stalls, double watched_ms);

}  // namespace looplab::watch
