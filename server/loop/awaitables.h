#pragma once

#include <coroutine>

#include "server/loop/waiter.h"

namespace looplab {

// One event to await, like a JavaScript promise of nothing: some callback calls `resolve`, and the
// waiter goes on in a microtask. It lives in the waiter's frame.
class Promise {
 public:
  Promise() = default;
  Promise(const Promise&) = delete;
  Promise& operator=(const Promise&) = delete;

  void resolve() noexcept {
    resolved_ = true;
    waiter_.wake();
  }

  auto operator co_await() {
    struct Awaiter : std::suspend_always {
      void await_suspend(std::coroutine_handle<> coroutine) const {
        promise->waiter_.suspend(coroutine);
        if (promise->resolved_) promise->waiter_.wake();
      }
      Promise* promise;
    };
    return Awaiter{{}, this};
  }

 private:
  Waiter waiter_;
  bool resolved_ = false;
};

// `co_await microtask()` is `await null`: everything else on the loop still waits.
inline auto microtask() {
  struct Awaiter : std::suspend_always {
    void await_suspend(std::coroutine_handle<> coroutine) {
      waiter.suspend(coroutine);
      waiter.wake();
    }
    Waiter waiter;
  };
  return Awaiter{};
}

// `co_await immediate(loop)` is `await setImmediate()`: it goes on in the check phase.
inline auto immediate(Loop& loop) {
  struct Awaiter : std::suspend_always {
    void await_suspend(std::coroutine_handle<> coroutine) {
      waiter.suspend(coroutine);
      loop->set_immediate([this] { waiter.wake(); });
    }
    Loop* loop;
    Waiter waiter;
  };
  return Awaiter{{}, &loop};
}

// `co_await timeout(loop, delay)` is `await setTimeout(delay)`.
inline auto timeout(Loop& loop, Duration delay) {
  struct Awaiter : std::suspend_always {
    void await_suspend(std::coroutine_handle<> coroutine) {
      waiter.suspend(coroutine);
      loop->set_timeout(delay, [this] { waiter.wake(); });
    }
    Loop* loop;
    Duration delay;
    Waiter waiter;
  };
  return Awaiter{{}, &loop, delay};
}

}  // namespace looplab
