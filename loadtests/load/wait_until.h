#pragma once

#include <functional>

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

}  // namespace looplab::loadtests
