#pragma once

#include <coroutine>
#include <utility>

#include "server/loop/loop.h"

namespace looplab {

// One event to await, like a JavaScript promise of nothing: some callback calls `resolve`, once,
// and the waiter goes on in a microtask, on its own context. It lives in the waiter's frame.
class Promise {
 public:
  Promise() = default;
  Promise(const Promise&) = delete;
  Promise& operator=(const Promise&) = delete;

  void resolve() {
    resolved_ = true;
    if (waiter_.run) Loop::current().queue_microtask(std::move(waiter_));
  }

  auto operator co_await() {
    struct Awaiter : std::suspend_always {
      void await_suspend(std::coroutine_handle<> waiter) const {
        promise->waiter_ = {waiter, Loop::current().context()};
        if (promise->resolved_) promise->resolve();
      }
      Promise* promise;
    };
    return Awaiter{{}, this};
  }

 private:
  QueuedCallback waiter_;
  bool resolved_ = false;
};

// `co_await microtask(loop)` is `await null`: everything else on the loop still waits.
inline auto microtask(Loop& loop) {
  struct Awaiter : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiter) const { loop->queue_microtask(waiter); }
    Loop* loop;
  };
  return Awaiter{{}, &loop};
}

// `co_await immediate(loop)` is `await setImmediate()`: it goes on in the check phase.
inline auto immediate(Loop& loop) {
  struct Awaiter : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiter) const {
      loop->set_immediate([waiter] { Loop::current().queue_microtask(waiter); });
    }
    Loop* loop;
  };
  return Awaiter{{}, &loop};
}

// `co_await timeout(loop, delay)` is `await setTimeout(delay)`.
inline auto timeout(Loop& loop, Duration delay) {
  struct Awaiter : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiter) const {
      loop->set_timeout(delay, [waiter] { Loop::current().queue_microtask(waiter); });
    }
    Loop* loop;
    Duration delay;
  };
  return Awaiter{{}, &loop, delay};
}

}  // namespace looplab
