#pragma once

#include <string>
#include <vector>

#include "common/clock.h"

namespace looplab::lessons {

// One printed line, and where the loop was when it ran.
struct Event {
  bool is_top_level() const { return callback == 0; }

  std::string text;
  int line = 0;                    // of the JavaScript, counted from 1; 0 if it is not known
  std::string phase = "entry";     // or timers, pending, poll, check, close, exit
  std::string queue = "callback";  // or tick, microtask, rejections
  Duration at{};
  int outer_callback = 0;  // events with the same number ran before the loop moved on
  int callback = 0;        // events with the same number ran without a break
};

using Events = std::vector<Event>;

}  // namespace looplab::lessons
