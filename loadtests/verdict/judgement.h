#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loadtests/results/result.h"

// What the figures of a run can be trusted for. Each answer is a sentence for the user.

namespace looplab::loadtests {

// A quiet health check proves nothing if the load did no work, or the check never worked.
std::optional<std::string> why_invalid(const Run& run);
bool has_invalid_run(const Result& result);

std::optional<std::string> why_over_budget(const Figures& run, double max_p99_ms);

// For --find-rate: a rate is safe if health keeps its budget, and the server keeps up.
std::optional<std::string> why_rate_is_unsafe(const Figures& figures, double max_p99_ms);

// Fewer requests were answered than were left waiting. That is fair for a slow route in a short
// run, but too little to pass a gate on.
bool was_mostly_unanswered(const Run& run);

// What else a reader must know before believing the figures.
std::vector<std::string> cautions(const Run& run);

// The loaded runs, most harmful first: by whole percents of failed probes, then by health p99.
std::vector<const Run*> ranked_by_harm(const Result& result);

}  // namespace looplab::loadtests
