#pragma once

#include "common/clock.h"

namespace looplab {

// Yields a busy thread's core to whoever is waiting for one. With a worker on every core, the
// loop (and any client on the same machine) would otherwise wait milliseconds for the kernel to
// take one away. Beside processes that never give a core back, always yielding would starve the
// worker, so such yields may cost no more time than has been worked.
class YieldBudget {
 public:
  // Call it between steps.
  void yield_cpu();

 private:
  static constexpr Duration kMaxBudget = 100ms;

  Instant working_since_ = Clock::now();
  Duration budget_ = kMaxBudget;  // the start of a burst is when others need the core most
};

}  // namespace looplab
