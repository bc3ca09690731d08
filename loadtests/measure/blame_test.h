#pragma once

#include <random>

#include "loadtests/measure/steps.h"

namespace looplab::loadtests {

// Whether the run's load coincided with harm that an experiment could see again.
bool is_suspect(const Result& result, const Run& run);

// Switches the run's load on and off, and adds each pair of rounds to `run`. It ends when the route
// is blamed, the server is unwell, or the pairs that did not count against the route have used up
// the plan's `blame_time`. verdict/experiment.h has the test itself.
void test_blame(Run& run, Experiment experiment, Steps& steps, const Plan& plan, std::mt19937& coin,
                const Progress& progress);

}  // namespace looplab::loadtests
