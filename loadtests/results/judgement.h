#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loadtests/results/result.h"

// What the figures of a run can be trusted for. Each answer is a sentence for the user.

namespace looplab::loadtests {

// A quiet health check proves nothing if the load did no work, or the check never worked.
std::optional<std::string> why_invalid(const Run& run);

std::optional<std::string> why_over_budget(const Run& run, double max_p99_ms);

// What else a reader must know before believing the figures.
std::vector<std::string> cautions(const Run& run);

// The loaded runs, most harmful first.
std::vector<const Run*> ranked_by_harm(const Result& result);

// "0.21 ms", "14.8 ms", "2,503 ms"
std::string format_ms(double ms);
// "0.21", "14.8", "2,503": about three digits, without rounding whole numbers.
std::string format_figure(double value);

}  // namespace looplab::loadtests
