#pragma once

#include "watch/threads/activity.h"

namespace looplab::loadtests {

// What the loop was doing while health waited, or why that is not known, in whole sentences. It is
// empty if health never waited.
std::string describe_cause(const threads::LoopSamples& loop);

}  // namespace looplab::loadtests
