#pragma once

#include "loadtests/verdict/change.h"

namespace looplab::loadtests {

std::string with_unit(std::optional<double> value, Unit unit);

// "96x lower", "1.05x higher" or "same": every change is worded this one way.
std::string describe_ratio(double before, double after);

// "1.20x to 3.0x lower", or "1.10x lower to 1.30x higher".
std::string describe_interval(std::pair<double, double> ratios);

}  // namespace looplab::loadtests
