#pragma once

#include <functional>

#include "server/loop/loop.h"

namespace looplab::loadtests {

// Beats on a fixed schedule that never slips: after a delay, every missed beat comes at once.
// The loop's own timers count whole milliseconds, which is more than a health check takes.
class Metronome {
 public:
  using OnBeat = std::function<void(Instant due)>;

  Metronome(Loop& loop, Instant first, Duration period, std::size_t beats, OnBeat on_beat);
  ~Metronome();
  Metronome(const Metronome&) = delete;
  Metronome& operator=(const Metronome&) = delete;

  bool has_finished() const { return beats_left_ == 0; }

 private:
  void catch_up();

  Loop& loop_;
  Instant next_;
  Duration period_;
  std::size_t beats_left_;
  OnBeat on_beat_;
  int timer_;
  Handle<uv_poll_t> poll_;
};

}  // namespace looplab::loadtests
