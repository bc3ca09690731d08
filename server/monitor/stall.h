#pragma once

#include <vector>

#include "common/clock.h"

namespace looplab::monitor {

// Stands in for a route where the loop worked for no request, as in accepting connections.
inline constexpr char kServerWork[] = "(server)";

// And where the process was not running, in formats that have no null.
inline constexpr char kNotRunning[] = "(not running)";

struct Share {
  const char* route;  // null for time in which the process was not running
  Duration time;
  Instant ended;  // the last of it
};

// A stretch in which the loop did not poll for I/O.
struct Stall {
  Instant ended() const { return began + duration; }

  Instant began;
  Duration duration{};
  Duration cpu{};
  const char* route = nullptr;  // that of the largest share
  std::vector<Share> shares;    // they add up to `duration`
};

}  // namespace looplab::monitor
