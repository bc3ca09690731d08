#include "loadtests/verdict/blocked_loop.h"

#include <algorithm>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/harm.h"

namespace looplab::loadtests {
namespace {

// A check that awaits several things waits for a blocked loop each time, and a close only once.
constexpr double kLeastShareOfDelay = 0.1;
constexpr double kPromptMs = 5;

// A timer beside a full pool, or one blocked process among several, gives closes of both kinds.
LoopSeemed judge_closes(const Run& run, double at_rest_ms) {
  int waited = 0;
  int prompt = 0;
  for (const Figures* round : every_round(run)) {
    for (const Close& close : round->health.closes) {
      const double delay_ms = close.health_ms - at_rest_ms;
      const bool missed_the_harm =
          4 * std::max(delay_ms, close.wait_ms) < round->health.p99_ms - at_rest_ms;
      if (missed_the_harm) continue;
      if (close.wait_ms > kLeastShareOfDelay * delay_ms) {
        ++waited;
      } else if (close.wait_ms < kPromptMs) {
        ++prompt;
      }
    }
  }
  if (waited > 3 * prompt) return LoopSeemed::blocked;
  return prompt > 3 * waited ? LoopSeemed::free : LoopSeemed::unknown;
}

bool explains_harm(const Blocking& inside, double health_p99_ms) {
  if (2 * inside.blocked_ms > inside.watched_ms * static_cast<double>(inside.processes))
    return true;
  if (inside.stalls < 2) return false;
  // Without the longest, which may have come once, on first use.
  const double mean_stall_ms =
      (inside.blocked_ms - inside.longest_stall_ms) / static_cast<double>(inside.stalls - 1);
  return 2 * mean_stall_ms > health_p99_ms;
}

}  // namespace

LoopSeemed judge_loop(const Run& run, const Run& idle) {
  if (explains_harm(run.blocking, run.health.p99_ms)) return LoopSeemed::blocked;
  const LoopSeemed from_outside = judge_closes(run, idle.health.p50_ms);
  // The shortest stalls escape the watcher too.
  const bool was_seen_free =
      run.blocking.blockers && !run.blocking.has_stalls() && run.health.p99_ms > kShortestStallMs;
  return was_seen_free && from_outside == LoopSeemed::unknown ? LoopSeemed::free : from_outside;
}

}  // namespace looplab::loadtests
