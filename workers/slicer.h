#pragma once

#include <stop_token>

#include "server/loop/task.h"
#include "server/loop/turn_queue.h"

namespace looplab {

// Shares one time budget per turn among all sliced jobs. If each job simply queued an immediate
// of its own, a hundred jobs would make every turn a hundred slices long.
class Slicer {
 public:
  static constexpr Duration kBudgetPerTurn = 500us;

  explicit Slicer(Loop& loop) : queue_{loop} {}

  // Waits for the caller's turn, and ends in the check phase with the time at which it must yield.
  // If `stop` is requested, on the loop's thread, it ends at once.
  Task<Instant> next_slice(std::stop_token stop);

 private:
  TurnQueue queue_;
};

}  // namespace looplab
