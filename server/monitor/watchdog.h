#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "common/clock.h"
#include "server/loop/route_id.h"

namespace looplab::monitor {

// A thread that looks at the loop from outside, for three things that a stalled loop cannot tell
// about itself: that it is still stalled, that it is asleep in a system call, and that the whole
// process was not running at all. Construct and call it on the loop's thread.
class Watchdog {
 public:
  static constexpr Duration kPeriod = 10ms;

  struct Suspension {
    Duration length{};
    Instant ended;
  };

  explicit Watchdog(const RouteNames& names);

  void turn_began(Instant at);
  void route_began(RouteId route) { route_.store(route, std::memory_order_relaxed); }
  void turn_ended() { turn_began_.store(kIdle, std::memory_order_relaxed); }

  // Running totals. Both are sampled, so they are good to about one period.
  Duration time_asleep_in_turns() const { return asleep_.load(std::memory_order_relaxed); }
  Suspension suspensions_until(Instant now);

 private:
  static constexpr Instant kIdle = Instant::max();

  void watch(const std::stop_token& stop);
  void note_running(Instant now);
  bool loop_is_asleep() const;

  const RouteNames& names_;
  const std::string loop_stat_path_;
  std::atomic<Instant> turn_began_ = kIdle;
  std::atomic<RouteId> route_ = RouteId::server;
  std::atomic<Duration> asleep_{};
  std::atomic<Instant> last_seen_running_ = Clock::now();
  std::atomic<Duration::rep> suspended_ = 0;
  std::atomic<Instant> suspension_ended_{};
  std::jthread thread_;  // last, so that it starts after the rest and stops before it
};

}  // namespace looplab::monitor
