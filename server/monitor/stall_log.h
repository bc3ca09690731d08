#pragma once

#include <optional>
#include <string>

#include "server/monitor/history.h"
#include "server/monitor/stall.h"

namespace looplab::monitor {

// How long a request sat behind stalls, and the route behind most of that.
struct Wait {
  Duration time{};
  const char* blocked_by = nullptr;
};

class StallLog {
 public:
  void add(Stall stall);

  const std::deque<Stall>& stalls() const { return history_.items(); }
  Instant last_ended() const { return last_ended_; }

  // The wait of a request that arrived at `arrival`, counting a stall that is still going on.
  Wait wait_since(Instant arrival, const std::optional<Stall>& ongoing) const;

  std::string to_json() const;

 private:
  History<Stall, 256> history_;
  Instant last_ended_;
};

// A route as a JSON value. Routes are the server's own strings, with nothing to escape.
std::string route_json(const char* route);

}  // namespace looplab::monitor
