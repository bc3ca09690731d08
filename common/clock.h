#pragma once

#include <chrono>

namespace looplab {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;
using namespace std::chrono_literals;

inline double to_ms(Duration duration) {
  return std::chrono::duration<double, std::milli>{duration}.count();
}

// As agents and the kernel give their times.
inline double to_ms(Instant instant) { return to_ms(instant.time_since_epoch()); }

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>{seconds});
}

inline Duration from_ms(double ms) { return from_seconds(ms / 1000); }

}  // namespace looplab
