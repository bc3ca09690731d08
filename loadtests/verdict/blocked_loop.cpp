#include "loadtests/verdict/blocked_loop.h"

#include "loadtests/verdict/harm.h"

namespace looplab::loadtests {
namespace {

// A check that awaits several things waits for a blocked loop each time, and a close only once.
constexpr double kLeastShareOfDelay = 0.1;

// By a majority of those that went with a probe that the load delayed, if any did.
std::optional<bool> did_closes_wait(const Run& run, double at_rest_ms) {
  int waited = 0;
  int prompt = 0;
  for (const Figures* round : every_round(run)) {
    for (const Close& close : round->health.closes) {
      const double delay_ms = close.health_ms - at_rest_ms;
      if (4 * delay_ms < round->health.p99_ms - at_rest_ms) continue;
      ++(close.wait_ms > kLeastShareOfDelay * delay_ms ? waited : prompt);
    }
  }
  if (waited + prompt == 0) return std::nullopt;
  return waited >= prompt;
}

bool was_mostly_blocked(const Blocking& inside) {
  return 2 * inside.blocked_ms > inside.watched_ms * static_cast<double>(inside.processes);
}

}  // namespace

bool was_loop_blocked(const Run& run, const Run& idle) {
  const Blocking& inside = run.blocking;
  if (was_mostly_blocked(inside)) return true;
  if (const std::optional<bool> waited = did_closes_wait(run, idle.health.p50_ms)) return *waited;
  const bool was_seen_free = inside.blockers && !inside.has_stalls();
  return !was_seen_free && rests_on_stalls(*every_round(run).front());
}

}  // namespace looplab::loadtests
