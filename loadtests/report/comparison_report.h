#pragma once

#include "loadtests/report/report.h"
#include "loadtests/verdict/comparison.h"

namespace looplab::loadtests {

Report comparison_report(const Comparison& comparison);

}  // namespace looplab::loadtests
