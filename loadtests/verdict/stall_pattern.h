#pragma once

#include "loadtests/verdict/findings.h"

namespace looplab::loadtests {

// The stalls on the harmed run's health check, but for those under a route that is blamed. It only
// describes, and decides nothing. There is no pattern if the check was slow rather than stalled.
std::optional<StallPattern> find_stall_pattern(const Result& result, const Harm& harm);

}  // namespace looplab::loadtests
