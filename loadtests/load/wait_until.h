#pragma once

#include <functional>
#include <stop_token>

#include "common/interrupt.h"
#include "server/loop/awaitables.h"
#include "server/loop/task.h"

namespace looplab::loadtests {

// Checks `condition` every few milliseconds, until it holds, the deadline passes or Ctrl-C comes.
inline Task<> wait_until(Loop& loop, std::function<bool()> condition,
                         Instant deadline = Instant::max()) {
  while (!condition() && Clock::now() < deadline && !was_interrupted())
    co_await timeout(loop, 10ms);
}

// The same for a long wait, with fewer wake-ups.
inline Task<> sleep_until(Loop& loop, Instant deadline, std::stop_token stop = {}) {
  while (Clock::now() < deadline && !was_interrupted() && !stop.stop_requested()) {
    co_await timeout(loop, std::min<Duration>(deadline - Clock::now(), 200ms));
  }
}

}  // namespace looplab::loadtests
