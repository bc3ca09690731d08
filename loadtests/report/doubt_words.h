#pragma once

#include "loadtests/verdict/findings.h"

// Clauses, with no capital and no full stop.

namespace looplab::loadtests {

std::string describe(const Doubt& doubt);  // where, what, and what to do about it
std::string describe(const Outage& outage);

// "health p99 was 812 ms, over the budget of 200 ms, and 3 of 505 probes failed (timed out)"
std::string describe_harm(const Figures& figures, bool is_slow, std::optional<double> budget_ms);

std::string describe_unsafe_rate(const Doubt& doubt, const Figures& round, double budget_ms);

}  // namespace looplab::loadtests
