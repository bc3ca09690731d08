#pragma once

#include "loadtests/results/result.h"

// Why a quiet health check would prove nothing. Each answer is a clause that says what to do.

namespace looplab::loadtests {

std::optional<std::string> doubt_about_load(const Run& run);
std::optional<std::string> doubt_about_probes(const Run& run, double threshold_ms);

// Nearly all that failed only waited. That leaves harm as sure as ever, and lack of it in doubt.
bool was_only_overloaded(const LoadFigures& load);

// For --find-rate: a rate is safe if health keeps its budget, and the server keeps up.
std::optional<std::string> why_rate_is_unsafe(const Figures& round, double budget_ms);

std::string describe_failed_probes(const Figures& figures);

}  // namespace looplab::loadtests
