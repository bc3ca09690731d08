#pragma once

#include <mutex>

#include "server/loop/loop.h"

namespace looplab {

// How other threads reach a loop. It must outlive every call to `post`.
class Inbox {
 public:
  explicit Inbox(Loop& loop);

  // On the loop's thread: promises one `post`, and keeps the loop running until it has come.
  void expect() noexcept;

  // From any thread, once for each `expect`. `callback` runs in the loop's poll phase, and
  // `node` must last until then.
  void post(CallbackQueue::Node& node, Callback callback) noexcept;

 private:
  void deliver();

  Loop& loop_;
  Handle<uv_async_t> wake_up_;
  std::size_t expected_ = 0;
  std::mutex mutex_;
  CallbackQueue posted_;  // guarded by mutex_
};

}  // namespace looplab
