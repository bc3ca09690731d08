#pragma once

#include <functional>

#include "server/loop/awaitables.h"
#include "server/loop/task.h"

namespace looplab {

// Looks at `condition` every `period`, until it holds or the deadline has passed.
inline Task<> wait_until(Loop& loop, std::function<bool()> condition, Duration period,
                         Instant deadline = Instant::max()) {
  while (!condition() && Clock::now() < deadline) co_await timeout(loop, period);
}

}  // namespace looplab
