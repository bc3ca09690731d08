#pragma once

#include "loadtests/results/result.h"

// Whether the health check suffered in a round, and whether that was the server's doing.

namespace looplab::loadtests {

// Without a budget, the health p99 from which harm is worth explaining.
inline constexpr double kUsualThresholdMs = 50;

double harm_threshold_ms(const Result& result);

// Health p99 was over the threshold or a probe failed, and not for the prober's own trouble.
bool is_harmed(const Figures& round, double threshold_ms);

// The prober was too late for the round to show either that the server was well, or that it was
// not.
bool prober_fell_behind(const Figures& round, double threshold_ms);

bool was_rate_limited(const Figures& round);
bool prober_ran_short(const Figures& round);  // of descriptors, ports or memory

// A run's planned rounds and its retests. A file with no rounds has only the run itself.
std::vector<const Figures*> every_round(const Run& run);

// The run at rest on the same health check, if there is one.
const Run* idle_run_for(const Result& result, const Run& run);

// The runs that are not idle, most harmful first: by whole percents of failed probes, then by p99.
std::vector<const Run*> ranked_by_harm(const Result& result);

}  // namespace looplab::loadtests
