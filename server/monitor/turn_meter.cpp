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

TurnMeter::TurnMeter(Duration stall_threshold, const RouteNames& names)
    : threshold_{stall_threshold}, watchdog_{names}, cpu_reading_{thread_cpu_time()} {
  shares_.reserve(names.size());
  stall_.shares.reserve(names.size());
}

const Stall* TurnMeter::begin_turn(Instant at) {
  turn_began_ = at;
  shares_.clear();
  watchdog_.turn_began(at);
  asleep_before_ = watchdog_.time_asleep_in_turns();

  const Watchdog::Suspension suspensions = watchdog_.suspensions_until(at);
  const Duration suspended =
      suspensions.length - std::exchange(suspended_before_, suspensions.length);
  const Instant ended = std::min(suspensions.ended, at);
  const Duration length = std::min(suspended, ended - previous_turn_ended_);
  if (length < threshold_) return nullptr;
  stall_ = {ended - length, length, {}, RouteId::not_running, std::move(stall_.shares)};
  stall_.shares = {{RouteId::not_running, length, ended}};
  return &stall_;
}

void TurnMeter::add_time(RouteId route, Instant from, Instant to) {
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

const Stall* TurnMeter::stall_until(Instant now) {
  const Duration wall = now - turn_began_;
  if (wall < threshold_) return nullptr;
  const Duration cpu =
      std::clamp<Duration>(thread_cpu_time() - cpu_reading_ - busy_since_reading_, 0ms, wall);
  const Duration not_running = time_not_running(wall, cpu, now);
  const double running_fraction = 1 - to_seconds(not_running) / to_seconds(wall);

  std::vector<Share> shares = std::move(stall_.shares);
  shares = shares_;
  for (Share& share : shares) {
    share.time = std::chrono::duration_cast<Duration>(share.time * running_fraction);
  }
  shares.push_back({RouteId::not_running, not_running, now});
  const RouteId blamed = std::ranges::max(shares, {}, &Share::time).route;
  stall_ = {turn_began_, wall, cpu, blamed, std::move(shares)};
  return &stall_;
}

// A route is blamed only on evidence: the loop was on the CPU, or was seen asleep in a call.
Duration TurnMeter::time_not_running(Duration wall, Duration cpu, Instant now) {
  const Duration own = std::min(wall, cpu + watchdog_.time_asleep_in_turns() - asleep_before_);
  if (own < threshold_) return wall - own;
  // This work was a stall by itself. Sharing a core only stretched it; a suspension is different.
  return std::min(wall - own, watchdog_.suspensions_until(now).length - suspended_before_);
}

}  // namespace looplab::monitor
