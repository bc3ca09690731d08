#pragma once

#include <atomic>

#include "server/loop/loop.h"

namespace looplab::cli {

// The first SIGINT or SIGTERM sets `signalled` at once, and then calls `on_first` on the loop. The
// second ends the process. libuv's own signal handles would wait for the loop, which may be
// blocked. Only one may exist at a time.
class ShutdownSignals {
 public:
  ShutdownSignals(Loop& loop, std::atomic<bool>& signalled, Callback on_first);
  ~ShutdownSignals();
  ShutdownSignals(const ShutdownSignals&) = delete;
  ShutdownSignals& operator=(const ShutdownSignals&) = delete;

 private:
  static void on_signal(int number);

  Loop& loop_;
  std::atomic<bool>& signalled_;
  Callback on_first_;
  Handle<uv_async_t> wake_up_;
};

}  // namespace looplab::cli
