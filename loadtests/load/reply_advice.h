#pragma once

#include "loadtests/load/traffic.h"

namespace looplab::loadtests {

// What came back in place of a good reply, and what to try. It holds no secret, so it can be saved.
std::string explain_bad_reply(const Request& request, const Reply& reply,
                              const Expectation& expected);

}  // namespace looplab::loadtests
