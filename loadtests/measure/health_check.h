#pragma once

#include <stop_token>

#include "loadtests/client/client.h"

namespace looplab::loadtests {

// Servers let the kubelet past their sign-in, and keep it out of their logs, by this name.
inline constexpr char kKubeletUserAgent[] = "kube-probe/1.34";

struct HealthCheck {
  Target named;       // as the user, and so the kubelet, has it
  Target reached;     // after any redirects on the same host
  std::string doubt;  // why that may not be the real check
};

struct KubeletAnswer {
  Reply reply;
  Target reached;
};

// One probe as the kubelet makes it: on a new connection, reading at most 10 KiB, following up to
// nine redirects on the same host, and hanging up at the timeout. Unlike the kubelet it checks the
// certificate, since it may carry the user's credentials.
// Requesting `stop` hangs up at once.
Task<KubeletAnswer> ask_like_kubelet(Loop& loop, Target target, Duration timeout,
                                     std::stop_token stop = {});

// Asks once, and blocks. Throws with the cause unless the check answers at all, and exists.
HealthCheck find_health_check(const Target& target);

bool is_listening(Target& target);  // and finds its address, if so

// What it answers just now, or 0. Throws if it could never be probed, as for a bad certificate.
int status_of_health(const Target& target);

}  // namespace looplab::loadtests
