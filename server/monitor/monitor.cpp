#include "server/monitor/monitor.h"

#include "server/net/socket.h"

namespace looplab::monitor {
namespace {

// The loop reads whatever queued up behind a stall well within this time of its end.
constexpr Duration kCatchUpTime = 100ms;
// The kernel dates an arrival to its scheduler tick, so a shorter wait may be no wait at all.
constexpr Duration kShortestWait = 5ms;

}  // namespace

void Monitor::watch(Duration stall_threshold) {
  metrics.add_routes();
  meter_.emplace(stall_threshold, names);
  loop_.observe(this);
}

Wait Monitor::wait_of_request_on(int socket) {
  const Stall* ongoing = meter_->stall_until(loop_.now());
  // With no stall nearby the answer is known, and costs no system call.
  if (!ongoing && loop_.now() - stalls.last_ended() > kCatchUpTime) return {};
  const Wait wait = stalls.wait_since(Clock::now() - time_since_last_data(socket), ongoing);
  return wait.time < kShortestWait ? Wait{} : wait;
}

void Monitor::turn_began(Instant at) noexcept {
  if (const Stall* suspension = meter_->begin_turn(at)) {
    metrics.add_suspension(suspension->duration);
    record(*suspension);
  }
}

void Monitor::time_spent(RouteId route, Instant from, Instant to) noexcept {
  meter_->add_time(route, from, to);
  trace.add_loop_time(route, from, to);
}

void Monitor::turn_ended(Instant at) noexcept {
  metrics.add_turn(meter_->turn_began(), at);
  if (const Stall* stall = meter_->stall_until(at)) record(*stall);
  meter_->end_turn(at);
}

void Monitor::record(const Stall& stall) {
  metrics.add_stall(stall);
  stalls.add(stall);
}

}  // namespace looplab::monitor
