#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "server/loop/waiter.h"

namespace looplab {
namespace detail {

template <class T>
struct ReturnSlot {
  void return_value(T returned) { value.emplace(std::move(returned)); }
  T take() { return std::move(*value); }
  std::optional<T> value;
};

template <>
struct ReturnSlot<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

// What an async function returns. As in JavaScript, the function runs at once up to its first
// `co_await`, whoever awaits it resumes in a microtask, and it runs to its end even if the Task
// is dropped. A suspended frame is never destroyed: to cancel one, resume it with an outcome.
template <class T = void>
class Task {
 public:
  struct promise_type : detail::ReturnSlot<T> {
    Task get_return_object() { return Task{Frame::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    void unhandled_exception() { error = std::current_exception(); }

    auto final_suspend() noexcept {
      waiter.wake();
      // The frame holds the result, so it stays for as long as a Task could ask for it.
      struct StayIfOwned : std::suspend_always {
        bool await_ready() const noexcept { return !owned; }
        bool owned;
      };
      return StayIfOwned{{}, owned};
    }

    ~promise_type() {
      if (error) Loop::report_uncaught(error);
    }

    Waiter waiter;
    std::exception_ptr error;
    bool owned = true;
  };

  Task(Task&& other) noexcept : frame_{std::exchange(other.frame_, nullptr)} {}

  ~Task() {
    if (!frame_) return;
    if (frame_.done()) {
      frame_.destroy();
    } else {
      frame_.promise().owned = false;
    }
  }

  // Even a finished task costs its waiter one microtask.
  bool await_ready() const { return false; }

  void await_suspend(std::coroutine_handle<> coroutine) {
    frame_.promise().waiter.suspend(coroutine);
    if (frame_.done()) frame_.promise().waiter.wake();
  }

  T await_resume() {
    promise_type& promise = frame_.promise();
    if (promise.error) std::rethrow_exception(std::exchange(promise.error, nullptr));
    return promise.take();
  }

 private:
  using Frame = std::coroutine_handle<promise_type>;

  explicit Task(Frame frame) : frame_{frame} {}

  Frame frame_;
};

}  // namespace looplab
