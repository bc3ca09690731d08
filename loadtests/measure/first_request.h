#pragma once

#include "loadtests/measure/round.h"

namespace looplab::loadtests {

struct FirstReply {
  FirstRequest figures;
  std::string excerpt;  // of a reply that is not good; for the terminal only
  Instant sent;
  bool may_be_unwell = false;  // the server: a plain refusal leaves no doubt of it
};

// Sends the route's request once, and blocks. The health check is probed meanwhile, or this would
// hide a stall that comes only on first use.
FirstReply send_first_request(Route& route, const Probing& probing);

}  // namespace looplab::loadtests
