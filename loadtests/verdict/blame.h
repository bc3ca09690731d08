#pragma once

#include "loadtests/results/result.h"

// Whether harm follows a route's load. A stall that merely fell within that load is not enough.

namespace looplab::loadtests {

enum class Blame {
  no_harm,
  blocks,           // under its load, the loop does not turn for a time
  slows_check,      // under its load, answers are late, though the loop may be free
  blocks_or_slows,  // one of those two, and nothing shows which
  fails_check,      // under its load, answers are errors
  first_use,        // it stalled once, as it was first used
  not_shown,        // there was harm, but it is not shown to follow the load
};

inline bool is_culprit(Blame blame) { return blame != Blame::no_harm && blame != Blame::not_shown; }

Blame blame_of(const Result& result, const Run& run);

// How long the health check waited as the route was first used, if for long enough to do harm.
std::optional<double> first_use_stall_ms(const Result& result, const Run& run);

// Stalls that come whatever the load, as from a timer.
struct BackgroundStalls {
  std::size_t count = 0;
  double longest_ms = 0;
  std::optional<double> period_s;
};

// On the health check of the run `idle`. Nothing, unless one was seen at rest.
std::optional<BackgroundStalls> find_background_stalls(const Result& result, const Run& idle);

// Whether another round of this run, at rest or under load, could change what is blamed.
bool needs_retest(const Result& result, const Run& run);

// How many stalls in the run's planned rounds were long enough to do harm by themselves.
std::size_t count_harmful_stalls(const Run& run, double threshold_ms);

inline constexpr std::size_t kTooManyStallsForChance = 5;

}  // namespace looplab::loadtests
