#pragma once

#include <cstddef>

// The numbers that turn a measurement's figures into its verdict. Those of a comparison are in
// change.cpp and comparison.cpp.

namespace looplab::loadtests {

// Harm

// Without a budget, the health p99 from which harm is worth explaining.
inline constexpr double kUsualBudgetMs = 50;
// A stall that fills this share of a round sets its p99.
inline constexpr double kTailShare = 0.01;
// Waits differ by factors, and noise seldom doubles one.
inline constexpr double kClearlyWorse = 2;
// A queue is growing if health is this much slower in each quarter of a round than in the last, and
// ends above this share of the probe's timeout.
inline constexpr double kGrowthEachQuarter = 1.15;
inline constexpr double kQueueWorthTelling = 0.1;

// Blame

// The odds against blaming any innocent route.
inline constexpr double kOddsToBlame = 40;
// The share of the evidence that each pair of rounds puts at stake. Any share keeps those odds, and
// a large one soon names a route that is worse every time.
inline constexpr double kStake = 0.9;

// Many routes

// From this many, a full round for each takes too long, and their report is too long to read.
inline constexpr std::size_t kManyRoutes = 10;

// Restarts

// A probe that takes this share of its timeout would fail on a slightly worse day.
inline constexpr double kNearTimeout = 0.5;
// Failures that would take longer than this to line up are not worth a warning.
inline constexpr double kLongestForecastS = 3600;

// Whether the measurement itself can be trusted

// Of the load's requests, this share must get a good reply.
inline constexpr double kLeastGoodShare = 0.95;
// Any prober is this late at times, so that much excuses nothing: 2 ms, or a twentieth of the
// budget.
inline constexpr double kOnTimeMs = 2;
inline constexpr double kOnTimeShare = 0.05;
// A prober or a load that runs this late was paused, and not just scheduled late.
inline constexpr double kOwnPauseMs = 50;

// Describing stalls

// Timers drift by no more than this share of their period.
inline constexpr double kTimerJitter = 0.05;

}  // namespace looplab::loadtests
