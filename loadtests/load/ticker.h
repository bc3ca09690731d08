#pragma once

#include <functional>

#include "server/loop/loop.h"

namespace looplab::loadtests {

// Ticks on a fixed schedule that never slips: after a delay, every missed tick comes at once.
// The loop's own timers count whole milliseconds, which is more than a health check takes.
class Ticker {
 public:
  using DueTime = std::function<Instant(std::uint64_t tick)>;
  using OnTick = std::function<void(Instant due)>;

  Ticker(Loop& loop, std::uint64_t ticks, DueTime due_time, OnTick on_tick);
  ~Ticker();
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  bool has_finished() const { return next_ == ticks_; }

 private:
  void catch_up();
  void arm();

  Loop& loop_;
  const std::uint64_t ticks_;
  std::uint64_t next_ = 0;
  DueTime due_time_;
  OnTick on_tick_;
  int timer_;
  Handle<uv_poll_t> poll_;
};

// One tick in each period, each a little further into its period, and back to the start after
// `cycle` of them. A probe in step with a regular load would always meet its work, or never.
Ticker::DueTime drifting(Instant origin, Duration period, int cycle, int first_step = 0);

}  // namespace looplab::loadtests
