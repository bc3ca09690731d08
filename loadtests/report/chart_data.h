#pragma once

#include "loadtests/report/report.h"
#include "loadtests/verdict/comparable.h"

namespace looplab::loadtests {

// Adds each chart that there is data for. With `before`, that side is overlaid.
void add_charts(Report& report, const Comparable& side, const Comparable* before = nullptr);

}  // namespace looplab::loadtests
