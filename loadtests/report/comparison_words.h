#pragma once

#include "loadtests/verdict/comparison.h"

namespace looplab::loadtests {

std::string headline_of(const Comparison& comparison);
std::vector<std::string> findings_of(const Comparison& comparison);

// How the two sides differ, besides what could explain a change.
std::vector<std::string> describe_differences(const Comparison& comparison);

}  // namespace looplab::loadtests
