#include "server/monitor/turn_meter.h"

#include <algorithm>
#include <utility>

#include "common/cpu_time.h"

namespace looplab::monitor {
namespace {

// Together these keep a stall's CPU time good to about a millisecond.
constexpr Duration kBusyTimePerReading = 1ms;
constexpr int kTurnsPerReading = 32;

}  // namespace

TurnMeter::TurnMeter(Duration stall_threshold)
    : threshold_{stall_threshold}, cpu_reading_{thread_cpu_time()} {}

std::optional<Stall> TurnMeter::begin_turn(Instant at) {
  turn_began_ = at;
  shares_.clear();
  watchdog_.turn_began(at);
  asleep_before_ = watchdog_.time_asleep_in_turns();

  const Watchdog::Suspension suspensions = watchdog_.suspensions_until(at);
  const Duration suspended =
      suspensions.length - std::exchange(suspended_before_, suspensions.length);
  const Instant ended = std::min(suspensions.ended, at);
  const Duration length = std::min(suspended, ended - previous_turn_ended_);
  if (length < threshold_) return std::nullopt;
  return Stall{.began = ended - length, .duration = length, .shares = {{nullptr, length, ended}}};
}

void TurnMeter::add_time(const char* route, Instant from, Instant to) {
  if (!route) route = kServerWork;
  const auto share = std::ranges::find(shares_, route, &Share::route);
  if (share == shares_.end()) {
    shares_.push_back({route, to - from, to});
  } else {
    *share = {route, share->time + (to - from), to};
  }
}

void TurnMeter::end_turn(Instant at) {
  watchdog_.turn_ended();
  suspended_before_ = watchdog_.suspensions_until(at).length;
  previous_turn_ended_ = at;
  busy_since_reading_ += at - turn_began_;
  if (busy_since_reading_ >= kBusyTimePerReading || ++turns_since_reading_ == kTurnsPerReading) {
    cpu_reading_ = thread_cpu_time();
    busy_since_reading_ = {};
    turns_since_reading_ = 0;
  }
}

std::optional<Stall> TurnMeter::stall_until(Instant now) {
  const Duration wall = now - turn_began_;
  if (wall < threshold_) return std::nullopt;
  const Duration cpu =
      std::clamp<Duration>(thread_cpu_time() - cpu_reading_ - busy_since_reading_, 0ms, wall);
  Stall stall{.began = turn_began_, .duration = wall, .cpu = cpu, .shares = shares_};

  const Duration not_running = time_not_running(wall, cpu, now);
  const double running_fraction = 1 - to_seconds(not_running) / to_seconds(wall);
  for (Share& share : stall.shares) {
    share.time = std::chrono::duration_cast<Duration>(share.time * running_fraction);
  }
  stall.shares.push_back({nullptr, not_running, now});
  stall.route = std::ranges::max(stall.shares, {}, &Share::time).route;
  return stall;
}

// A route is blamed only on evidence: the loop was on the CPU, or was seen asleep in a call.
Duration TurnMeter::time_not_running(Duration wall, Duration cpu, Instant now) {
  const Duration own = std::min(wall, cpu + watchdog_.time_asleep_in_turns() - asleep_before_);
  if (own < threshold_) return wall - own;
  // This work was a stall by itself. Sharing a core only stretched it; a suspension is different.
  return std::min(wall - own, watchdog_.suspensions_until(now).length - suspended_before_);
}

}  // namespace looplab::monitor
