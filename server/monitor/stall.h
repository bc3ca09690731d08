#pragma once

#include <vector>

#include "common/clock.h"
#include "server/loop/route_id.h"

namespace looplab::monitor {

struct Share {
  RouteId route;
  Duration time;
  Instant ended;  // the last of it
};

// A stretch in which the loop did not poll for I/O.
struct Stall {
  Instant ended() const { return began + duration; }

  Instant began;
  Duration duration{};
  Duration cpu{};
  RouteId route = RouteId::not_running;  // that of the largest share
  std::vector<Share> shares;             // they add up to `duration`
};

}  // namespace looplab::monitor
