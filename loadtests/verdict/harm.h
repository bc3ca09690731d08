#pragma once

#include "loadtests/results/result.h"

// Whether the health check suffered, and not for the prober's own trouble.

namespace looplab::loadtests {

double budget_of(const Result& result);

// Health p99 was over the budget, or a probe failed.
bool is_harmed(const Figures& round, double budget_ms);

// The run's own figures if they show harm, or else those of a round that does, or null.
const Figures* harmed_figures(const Result& result, const Run& run);

// The prober was too late for the round to show either that the server was well, or that it was
// not.
bool prober_fell_behind(const Figures& round, double budget_ms);

bool was_rate_limited(const Figures& round);
bool prober_ran_short(const Figures& round);  // of descriptors, ports or memory

// Harm outside the rounds: behind a route's first request, or as the server recovered from its
// load.
bool stalled_on_first_use(const Result& result, const FirstRequest& first);
bool stalled_after_load(const Result& result, const Run& run);

// Requests come faster than they are served, and the check waits ever longer behind them.
bool is_falling_behind(const Run& run, const LivenessProbe& probe);

// A run's planned rounds and its retests. A file with no rounds has only the run itself.
std::vector<const Figures*> every_round(const Run& run);
bool is_retest(const Run& run, const Figures& round);

// The run at rest on the same health check, if there is one.
const Run* idle_run_for(const Result& result, const Run& run);

// The runs that are not idle, most harmful first: by whole percents of failed probes, then by p99.
std::vector<const Run*> ranked_by_harm(const Result& result);

// One of many routes, with no harm and no doubt, which a report only counts.
bool is_folded(const Result& result, const Run& run);

}  // namespace looplab::loadtests
