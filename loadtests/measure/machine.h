#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

// A result with no runs yet, that knows the time and this machine.
Result begin_result(Facts settings);

}  // namespace looplab::loadtests
