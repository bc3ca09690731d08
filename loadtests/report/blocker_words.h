#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

std::string place_of(const Blocker& blocker);  // "src/auth.js:42"
std::string call_of(const Blocker& blocker);   // "crypto.pbkdf2Sync", "bcryptjs compareSync"

// "checkPassword (src/auth.js:42, crypto.pbkdf2Sync)"
std::string describe_blocker(const Blocker& blocker);

// "for 4.6 s of 5 s, in 8 stalls"
std::string describe_extent(const Blocking& blocking);

}  // namespace looplab::loadtests
