#pragma once

#include "watch/attribution.h"

namespace looplab::watch {

// The stalls' samples, end to end, as a .cpuprofile file for Chrome's DevTools or speedscope.
std::string to_cpu_profile(const std::vector<LoopStall>& stalls);

}  // namespace looplab::watch
