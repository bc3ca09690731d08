#pragma once

#include <coroutine>
#include <utility>

#include "server/loop/loop.h"

namespace looplab {

// A suspended coroutine, and the means to resume it. Neither step allocates: a coroutine that
// failed to wait would unwind under the thread that works for it, and one never woken would leak.
class Waiter {
 public:
  void suspend(std::coroutine_handle<> coroutine) noexcept {
    resume_ = {coroutine, Loop::current().context()};
  }

  // Resumes it in a microtask, in its own context. Does nothing if nobody waits.
  void wake() noexcept {
    if (resume_.run) Loop::current().queue_microtask(node_, std::exchange(resume_, {}));
  }

 private:
  QueuedCallback resume_;
  CallbackQueue::Node node_;
};

}  // namespace looplab
