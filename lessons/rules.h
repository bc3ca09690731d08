#pragma once

#include "lessons/event.h"

namespace looplab::lessons {

// The rule of the event loop that put `earlier` before `later`.
std::string rule_between(const Event& earlier, const Event& later);

// The rule that put a line after the one before it, or after the start of the file.
std::string rule_for(const Events& events, std::size_t place);

}  // namespace looplab::lessons
