#pragma once

#include <deque>
#include <stop_token>

#include "server/loop/awaitables.h"
#include "server/loop/task.h"

namespace looplab {

// Shares one time budget per turn among all sliced jobs. If each job simply queued an immediate
// of its own, a hundred jobs would make every turn a hundred slices long.
class Slicer {
 public:
  static constexpr Duration kBudgetPerTurn = 500us;

  explicit Slicer(Loop& loop) : loop_{loop} {}

  // Joins the line, and ends in the check phase with the time at which the caller must give way.
  // If `stop` is requested, it ends in the next turn wherever it stood in line.
  Task<Instant> next_slice(std::stop_token stop);

 private:
  struct Waiter {
    std::stop_token stop;
    Promise* turn;
  };

  void start_turn();
  void schedule();

  Loop& loop_;
  std::deque<Waiter> line_;
  bool scheduled_ = false;
};

}  // namespace looplab
