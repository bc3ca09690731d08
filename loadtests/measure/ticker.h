#pragma once

#include <functional>

#include "server/loop/loop.h"

namespace looplab::loadtests {

// Ticks on a fixed schedule that never slips: after a delay, every missed tick comes at once.
// The loop's own timers count whole milliseconds, which is more than a health check takes.
class Ticker {
 public:
  using OnTick = std::function<void(Instant due)>;

  Ticker(Loop& loop, Instant first, Duration period, std::size_t ticks, OnTick on_tick);
  ~Ticker();
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  bool has_finished() const { return ticks_left_ == 0; }

 private:
  void catch_up();

  Loop& loop_;
  Instant next_;
  Duration period_;
  std::size_t ticks_left_;
  OnTick on_tick_;
  int timer_;
  Handle<uv_poll_t> poll_;
};

}  // namespace looplab::loadtests
