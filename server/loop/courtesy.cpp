#include "server/loop/courtesy.h"

#include <algorithm>
#include <thread>

namespace looplab {
namespace {

constexpr Duration kMostCredit = 100ms;
// A longer gap between calls is a wait for the next job, and earns nothing.
constexpr Duration kLongestStep = 1ms;

}  // namespace

void Courtesy::offer_core() {
  const Instant stopped = Clock::now();
  const Duration worked = std::min(stopped - working_since_, kLongestStep);
  credit_ = std::min(credit_ + worked, kMostCredit);
  working_since_ = stopped;
  if (credit_ <= 0ms) return;
  std::this_thread::yield();
  working_since_ = Clock::now();
  credit_ -= working_since_ - stopped;
}

}  // namespace looplab
