#include "loadtests/load/ticker.h"

#include <sys/timerfd.h>
#include <unistd.h>

namespace looplab::loadtests {
namespace {

int create_timer() {
  const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
  if (timer < 0)
    throw std::runtime_error{"looplab ran out of descriptors; raise ulimit -n, or lower -c"};
  return timer;
}

}  // namespace

Ticker::Ticker(Loop& loop, std::uint64_t ticks, DueTime due_time, OnTick on_tick)
    : loop_{loop},
      ticks_{ticks},
      due_time_{std::move(due_time)},
      on_tick_{std::move(on_tick)},
      timer_{create_timer()},
      poll_{loop.uv(), this, uv_poll_init, timer_} {
  uv_poll_start(poll_.get(), UV_READABLE, [](uv_poll_t* handle, int, int) {
    auto* self = owner_of<Ticker>(handle);
    self->loop_.enter(Phase::poll, nullptr, [self] { self->catch_up(); });
  });
  arm();
}

Ticker::~Ticker() {
  poll_.close();
  close(timer_);
}

void Ticker::catch_up() {
  const Instant now = Clock::now();
  while (!has_finished() && due_time_(next_) <= now) on_tick_(due_time_(next_++));
  arm();
}

void Ticker::arm() {
  if (has_finished()) return poll_.close();
  const Duration due = due_time_(next_).time_since_epoch();
  const itimerspec once{.it_value = {due / 1s, (due % 1s) / 1ns}};
  timerfd_settime(timer_, TFD_TIMER_ABSTIME, &once, nullptr);
}

Ticker::DueTime drifting(Instant origin, Duration period, int cycle, int first_step) {
  return [=](std::uint64_t tick) {
    const auto number = static_cast<std::int64_t>(tick);
    return origin + period * number + period * ((number + first_step) % cycle) / cycle;
  };
}

}  // namespace looplab::loadtests
