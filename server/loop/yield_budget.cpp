#include "server/loop/yield_budget.h"

#include <algorithm>
#include <thread>

namespace looplab {
namespace {

// A longer gap between calls is a wait for the next job, and earns nothing.
constexpr Duration kLongestStep = 1ms;
// Below the kernel's shortest time slice, so whoever took the core gave it back freely. Charging
// for that would make two such threads on one core drain each other's budget until none yields.
constexpr Duration kLongestFreeYield = 650us;

}  // namespace

void YieldBudget::yield_cpu() {
  const Instant stopped = Clock::now();
  const Duration worked = std::min(stopped - working_since_, kLongestStep);
  budget_ = std::min(budget_ + worked, kMaxBudget);
  working_since_ = stopped;
  if (budget_ <= 0ms) return;
  std::this_thread::yield();
  working_since_ = Clock::now();
  if (working_since_ - stopped > kLongestFreeYield) budget_ -= working_since_ - stopped;
}

}  // namespace looplab
