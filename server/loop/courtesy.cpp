#include "server/loop/courtesy.h"

#include <algorithm>
#include <thread>

namespace looplab {
namespace {

// A longer gap between calls is a wait for the next job, and earns nothing.
constexpr Duration kLongestStep = 1ms;
// Below the kernel's shortest time slice, so whoever took the core gave it back freely. Charging
// for that would make courteous threads on one core run up each other's debts until none yields.
constexpr Duration kLongestFreeYield = 650us;

}  // namespace

void Courtesy::offer_core() {
  const Instant stopped = Clock::now();
  const Duration worked = std::min(stopped - working_since_, kLongestStep);
  credit_ = std::min(credit_ + worked, kMostCredit);
  working_since_ = stopped;
  if (credit_ <= 0ms) return;
  std::this_thread::yield();
  working_since_ = Clock::now();
  if (working_since_ - stopped > kLongestFreeYield) credit_ -= working_since_ - stopped;
}

}  // namespace looplab
