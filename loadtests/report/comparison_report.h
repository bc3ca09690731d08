#pragma once

#include <string>

#include "loadtests/verdict/comparison.h"

namespace looplab::loadtests {

std::string to_text(const Comparison& comparison);
std::string to_markdown(const Comparison& comparison);
std::string to_html(const Comparison& comparison);

}  // namespace looplab::loadtests
