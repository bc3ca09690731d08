#pragma once

#include "server/loop/loop.h"

namespace looplab {

// Runs one callback per turn, in the order they came. Immediates all run in the same turn, so a
// thousand callers that each yielded with one would still add up to a stall.
class TurnQueue {
 public:
  explicit TurnQueue(Loop& loop) : loop_{loop} {}

  void push(CallbackQueue::Node& node, Callback callback) noexcept {
    waiting_.push(node, {std::move(callback)});
    schedule();
  }

 private:
  void schedule() {
    loop_.set_immediate(next_turn_, [this] {
      if (waiting_.empty()) return;  // it was cancelled
      const QueuedCallback next = waiting_.pop();
      if (!waiting_.empty()) schedule();
      next.run();
    });
  }

  Loop& loop_;
  CallbackQueue waiting_;
  CallbackQueue::Node next_turn_;
};

}  // namespace looplab
