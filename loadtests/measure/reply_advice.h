#pragma once

#include "loadtests/load/traffic.h"

namespace looplab::loadtests {

// What came back in place of a good reply, and what to try. It holds no secret, so it can be saved.
std::string explain_bad_reply(const Request& request, const Reply& reply,
                              const Expectation& expected);

// The start of the reply's body, with every word that may be one of the request's secrets hidden.
std::string excerpt_without_secrets(const Request& request, const Reply& reply);

}  // namespace looplab::loadtests
