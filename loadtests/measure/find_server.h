#pragma once

#include "loadtests/measure/plan.h"
#include "watch/threads/server_loops.h"

namespace looplab::loadtests {

// Those of --pid, or else of the command and of whatever listens there. Nothing if it is remote.
std::optional<threads::ServerLoops> find_loops(const Target& health, const Plan& plan);

// Whether there is evidence that two servers answer these: they are at different addresses, or on
// this machine and no process listens on both ports. A second port alone is often one app's own.
bool are_different_servers(const Target& one, const Target& other);

}  // namespace looplab::loadtests
