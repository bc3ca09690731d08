#include "loadtests/measure/ticker.h"

#include <sys/timerfd.h>
#include <unistd.h>

namespace looplab::loadtests {
namespace {

timespec as_timespec(Duration time) { return {time / 1s, (time % 1s) / 1ns}; }

}  // namespace

Ticker::Ticker(Loop& loop, Instant first, Duration period, std::size_t ticks, OnTick on_tick)
    : loop_{loop},
      next_{first},
      period_{period},
      ticks_left_{ticks},
      on_tick_{std::move(on_tick)},
      timer_{timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)},
      poll_{loop.uv(), this, uv_poll_init, timer_} {
  const itimerspec schedule{as_timespec(period), as_timespec(first.time_since_epoch())};
  timerfd_settime(timer_, TFD_TIMER_ABSTIME, &schedule, nullptr);
  uv_poll_start(poll_.get(), UV_READABLE, [](uv_poll_t* handle, int, int) {
    auto* self = owner_of<Ticker>(handle);
    self->loop_.enter(Phase::poll, nullptr, [self] { self->catch_up(); });
  });
}

Ticker::~Ticker() {
  poll_.close();
  close(timer_);
}

void Ticker::catch_up() {
  std::uint64_t ticks_due = 0;
  if (read(timer_, &ticks_due, sizeof ticks_due) < 0) return;
  for (; ticks_due > 0 && ticks_left_ > 0; --ticks_due, --ticks_left_) {
    on_tick_(std::exchange(next_, next_ + period_));
  }
  if (has_finished()) poll_.close();
}

}  // namespace looplab::loadtests
