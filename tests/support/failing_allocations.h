#pragma once

#include <cstddef>

namespace looplab {

// Linking this replaces operator new. On the calling thread, `succeeding` more allocations succeed,
// the next `failing` throw, and the rest succeed.
struct AllocationPlan {
  std::size_t succeeding = 0;
  std::size_t failing = 0;
};

AllocationPlan& allocation_plan();

}  // namespace looplab
