#include "server/loop/inbox.h"

namespace looplab {

Inbox::Inbox(Loop& loop)
    : loop_{loop}, wake_up_{loop.uv(), this, uv_async_init, [](uv_async_t* handle) {
                              owner_of<Inbox>(handle)->deliver();
                            }} {
  uv_unref(wake_up_.base());
}

void Inbox::expect() noexcept {
  ++expected_;
  uv_ref(wake_up_.base());
}

void Inbox::post(CallbackQueue::Node& node, Callback callback) noexcept {
  {
    const std::scoped_lock lock{mutex_};
    posted_.push(node, {std::move(callback)});
  }
  // Outside the lock: waking the loop may take this thread's CPU away.
  uv_async_send(wake_up_.get());
}

// Wake-ups merge, so one of them may stand for many posts.
void Inbox::deliver() {
  CallbackQueue arrived;
  {
    const std::scoped_lock lock{mutex_};
    arrived.swap(posted_);
  }
  while (!arrived.empty()) {
    if (--expected_ == 0) uv_unref(wake_up_.base());
    loop_.enter(Phase::poll, nullptr, arrived.pop().run);
  }
}

}  // namespace looplab
