#pragma once

#include <string>
#include <string_view>

#include "loadtests/results/result.h"

namespace looplab::loadtests {

std::string to_json(const Result& result);

// Throws, with the cause, for text that is cut short, of a newer format, or not a result.
Result result_from_json(std::string_view text);

}  // namespace looplab::loadtests
