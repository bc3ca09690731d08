#pragma once

#include "server/monitor/stall.h"
#include "server/monitor/watchdog.h"

namespace looplab::monitor {

// Times the loop's turns, and for a long one works out whose fault it was. It runs between
// callbacks, so it never allocates: a stall that it returns lasts only until the next call.
class TurnMeter {
 public:
  TurnMeter(Duration stall_threshold, const RouteNames& names);

  // Returns a stall if the process was suspended while the loop slept before this turn.
  const Stall* begin_turn(Instant at);
  void route_began(RouteId route) { watchdog_.route_began(route); }
  void add_time(RouteId route, Instant from, Instant to);
  void end_turn(Instant at);

  Instant turn_began() const { return turn_began_; }

  // The current turn up to `now`, if that is long enough to be a stall.
  const Stall* stall_until(Instant now);

 private:
  Duration time_not_running(Duration wall, Duration cpu, Instant now);

  const Duration threshold_;
  Watchdog watchdog_;
  Instant turn_began_ = Clock::now();
  Instant previous_turn_ended_ = turn_began_;
  std::vector<Share> shares_;
  Stall stall_;

  // The running totals as this turn began.
  Duration asleep_before_{};
  Duration suspended_before_{};

  // Reading a thread's CPU clock is a system call, so a reading serves several short turns.
  Duration cpu_reading_;
  Duration busy_since_reading_{};
  int turns_since_reading_ = 0;
};

}  // namespace looplab::monitor
