#pragma once

#include "loadtests/verdict/findings.h"

// Why a quiet health check would prove nothing.

namespace looplab::loadtests {

std::optional<Doubt> doubt_about_load(const Run& run);
std::optional<Doubt> doubt_about_probes(const Run& run, double budget_ms);

// Why the measurement did not get through all its steps.
std::vector<Doubt> doubts_about_steps(const Result& result);

// Nearly all that failed only waited. That leaves harm as sure as ever, and lack of it in doubt.
bool was_only_overloaded(const LoadFigures& load);

// For --find-rate: a rate is safe if health keeps its budget, and the server keeps up.
std::optional<Doubt> why_rate_is_unsafe(const Figures& round, double budget_ms);

}  // namespace looplab::loadtests
