#pragma once

#include "loadtests/client/target.h"

namespace looplab::loadtests {

// Whether there is evidence that two servers answer these: they are at different addresses, or on
// this machine and no process listens on both ports. A second port alone is often one app's own.
bool are_different_servers(const Target& one, const Target& other);

}  // namespace looplab::loadtests
