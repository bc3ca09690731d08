#pragma once

#include <deque>

#include "server/loop/loop.h"
#include "server/loop/yield_budget.h"

namespace looplab {

// Runs one callback per turn, in the order they came. Immediates all run in the same turn, so a
// thousand polite callers would still add up to a stall.
class TurnQueue {
 public:
  explicit TurnQueue(Loop& loop) : loop_{loop} {}

  void push(Callback callback) {
    waiting_.push_back(std::move(callback));
    if (waiting_.size() == 1) schedule();
  }

 private:
  void schedule() {
    loop_.set_immediate([this] {
      loop_.switch_context(
          nullptr);  // the immediate serves the queue, not whoever happened to set it
      const Callback next = std::move(waiting_.front());
      waiting_.pop_front();
      if (!waiting_.empty()) schedule();
      next();
      yield_budget_.yield_cpu();  // while the queue is long the loop never sleeps, like a worker
    });
  }

  Loop& loop_;
  YieldBudget yield_budget_;
  std::deque<Callback> waiting_;
};

}  // namespace looplab
