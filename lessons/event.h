#pragma once

#include <optional>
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
  std::optional<Duration> at;      // unless this order was not traced
  int outer_callback = 0;          // events with the same number ran before the loop moved on
  int callback = 0;                // events with the same number ran without a break

  // What the rules need in order to give the reason, and not only a truth.
  std::string queued_in = "entry";  // the phase in which the outer callback was queued
  double delay_ms = 0;              // of the outer callback, if it is a timer's
  bool is_in_executor = false;      // inside the function given to `new Promise`
  bool is_in_module = false;
};

using Events = std::vector<Event>;

}  // namespace looplab::lessons
