#pragma once

#include "server/loop/loop.h"

namespace looplab {

// The first SIGINT or SIGTERM calls `on_first` on the loop. The second ends the process from
// inside the signal handler: libuv's signal handles wait for the loop, which may be blocked.
// Only one may exist at a time.
class ShutdownSignals {
 public:
  ShutdownSignals(Loop& loop, Callback on_first);
  ~ShutdownSignals();
  ShutdownSignals(const ShutdownSignals&) = delete;
  ShutdownSignals& operator=(const ShutdownSignals&) = delete;

 private:
  Loop& loop_;
  Callback on_first_;
  Handle<uv_async_t> wake_up_;
};

}  // namespace looplab
