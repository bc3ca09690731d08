#pragma once

#include <string>

#include "server/monitor/history.h"
#include "server/monitor/stall.h"

namespace looplab::monitor {

// How long a request sat behind stalls, and the route behind most of that.
struct Wait {
  Duration time{};
  RouteId blocked_by = RouteId::not_running;
};

class StallLog {
 public:
  void add(const Stall& stall) noexcept;

  const std::deque<Stall>& stalls() const { return history_.items(); }
  Instant last_ended() const { return last_ended_; }

  // The wait of a request that arrived at `arrival`, counting a stall that is still going on.
  Wait wait_since(Instant arrival, const Stall* ongoing) const;

  std::string to_json(const RouteNames& names) const;

 private:
  History<Stall, 256> history_;
  Instant last_ended_;
};

// The route to blame as a JSON value: null where the process was not running.
std::string blame_json(RouteId route, const RouteNames& names);

}  // namespace looplab::monitor
