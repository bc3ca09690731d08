#pragma once

#include "loadtests/verdict/findings.h"

namespace looplab::loadtests {

// The stalls on the harmed run's health check, but for those under a route that is blamed. It only
// describes, and decides nothing. There is no pattern if the check was slow rather than stalled.
std::optional<StallPattern> find_stall_pattern(const Result& result, const Harm& harm);

// The times in a run's planned rounds at which no probe was answered, if they are long enough to
// matter. The verdict, the table and the charts all count these.
std::size_t count_silences(const Result& result, const Run& run);
double shortest_silence_ms(const Result& result);

}  // namespace looplab::loadtests
