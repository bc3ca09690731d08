#pragma once

#include <chrono>
#include <ctime>

namespace looplab {

// How long the calling thread has been on a CPU. Unlike the wall clock, it costs a system call.
inline std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

// Keeps the calling thread on a CPU for at least `amount`, and returns how long it did.
inline std::chrono::nanoseconds burn_cpu(std::chrono::nanoseconds amount) {
  const std::chrono::nanoseconds start = thread_cpu_time();
  std::chrono::nanoseconds burnt{};
  while (burnt < amount) burnt = thread_cpu_time() - start;
  return burnt;
}

}  // namespace looplab
