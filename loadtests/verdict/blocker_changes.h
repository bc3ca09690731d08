#pragma once

#include "loadtests/verdict/comparison.h"

namespace looplab::loadtests {

// For two runs that were both watched.
BlockerChange compare_blockers(const ComparableRun& before, const ComparableRun& after,
                               bool is_after_valid);

// For two results of `watch`, which have nothing but their blockers to go by.
Conclusion conclude_from_blockers(const Comparison& comparison);

}  // namespace looplab::loadtests
