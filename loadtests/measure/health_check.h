#pragma once

#include <stop_token>

#include "loadtests/client/client.h"

namespace looplab::loadtests {

struct HealthCheck {
  Target named;       // as the user, and so the kubelet, has it
  Target reached;     // after any redirects on the same host
  std::string doubt;  // why that may not be the real check
};

struct KubeletAnswer {
  Reply reply;
  Target reached;
};

// One probe as the kubelet makes it: on a new connection, with no certificate check, reading at
// most 10 KiB, following up to 10 redirects on the same host, and hanging up at the timeout.
// Requesting `stop` hangs up at once.
Task<KubeletAnswer> ask_like_kubelet(Loop& loop, Target target, Duration timeout,
                                     std::stop_token stop = {});

// Asks once, and blocks. Throws with the cause unless the check answers at all, and exists.
HealthCheck find_health_check(const Target& target, const Trust& trust);

bool is_listening(Target& target);  // and finds its address, if so

// What it answers just now, or 0. Throws if it could never be probed, as for a bad certificate.
int status_of_health(const Target& target);

}  // namespace looplab::loadtests
