#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lessons/run.h"

namespace looplab::lessons {

// Compares a guess such as "A, B, C" with a run. If it is wrong, says where it first goes wrong
// and which rule decided that place.
std::optional<std::string> find_mistake(std::string_view guess, const Events& events);

// The rule that put `earlier` before `later`.
std::string_view rule_between(const Event& earlier, const Event& later);

}  // namespace looplab::lessons
