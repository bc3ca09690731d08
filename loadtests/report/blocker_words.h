#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

std::string place_of(const Blocker& blocker);  // "src/auth.js:42"
std::string call_of(const Blocker& blocker);   // "crypto.pbkdf2Sync", "bcryptjs compareSync"

// "checkPassword (src/auth.js:42, crypto.pbkdf2Sync)"
std::string describe_blocker(const Blocker& blocker);
std::string describe_main_blocker(const watch::StallEntry& stall);

std::string describe_pool(const watch::Pool& pool);  // "libuv's pool of 4 threads"

std::string name_of_cause(std::optional<threads::Cause> cause);  // "blocking call"

std::string format_span(double ms);  // "310 ms", "4.6 s"

// "for 4.6 s of 5 s, in 8 stalls"
std::string describe_extent(const Blocking& blocking);

}  // namespace looplab::loadtests
