#include "loadtests/measure/metronome.h"

#include <sys/timerfd.h>
#include <unistd.h>

namespace looplab::loadtests {
namespace {

timespec as_timespec(Duration time) { return {time / 1s, (time % 1s) / 1ns}; }

}  // namespace

Metronome::Metronome(Loop& loop, Instant first, Duration period, std::size_t beats, OnBeat on_beat)
    : loop_{loop},
      next_{first},
      period_{period},
      beats_left_{beats},
      on_beat_{std::move(on_beat)},
      timer_{timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)},
      poll_{loop.uv(), this, uv_poll_init, timer_} {
  const itimerspec schedule{as_timespec(period), as_timespec(first.time_since_epoch())};
  timerfd_settime(timer_, TFD_TIMER_ABSTIME, &schedule, nullptr);
  uv_poll_start(poll_.get(), UV_READABLE, [](uv_poll_t* handle, int, int) {
    auto* self = owner_of<Metronome>(handle);
    self->loop_.enter(Phase::poll, nullptr, [self] { self->catch_up(); });
  });
}

Metronome::~Metronome() {
  poll_.close();
  close(timer_);
}

void Metronome::catch_up() {
  std::uint64_t beats_due = 0;
  if (read(timer_, &beats_due, sizeof beats_due) < 0) return;
  for (; beats_due > 0 && beats_left_ > 0; --beats_due, --beats_left_) {
    on_beat_(std::exchange(next_, next_ + period_));
  }
  if (has_finished()) poll_.close();
}

}  // namespace looplab::loadtests
