#pragma once

#include <string>
#include <string_view>

#include "loadtests/results/result.h"

namespace looplab::loadtests {

std::string to_json(const Result& result);
std::string to_json_line(const watch::StallEntry& stall);  // of `watch --log`

// Throws, with the cause, for text that is cut short, of a newer format, or not a result.
Result result_from_json(std::string_view text);

}  // namespace looplab::loadtests
