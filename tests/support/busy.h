#pragma once

#include <ctime>

#include "server/loop/clock.h"

namespace looplab {

// Keeps this thread on the CPU for `duration` of its own CPU time.
inline void burn_cpu(Duration duration) {
  const auto used = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
  };
  const auto end = used() + duration;
  while (used() < end) {
  }
}

}  // namespace looplab
