#include "loadtests/verdict/liveness.h"

#include <gtest/gtest.h>

namespace looplab::loadtests {
namespace {

// A fresh probe for each second: x timed out, and . passed.
Figures round_of(const std::string& seconds) {
  Figures round;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    const bool failed = seconds[i] == 'x';
    round.fresh.samples.push_back(
        {1000.0 * static_cast<double>(i) + 500, failed ? 1000.0 : 1.0, 0, failed ? 0 : 200});
  }
  return round;
}

Restart restart_of(const std::string& seconds, LivenessProbe probe = {}) {
  return judge_liveness(round_of(seconds), probe).restart;
}

TEST(Liveness, ARestartIsSeenOnlyIfTheRunHoldsEnoughProbesInARow) {
  const Liveness blocked = judge_liveness(round_of(std::string(40, 'x')), {});
  EXPECT_EQ(blocked.restart, Restart::yes);
  EXPECT_NEAR(blocked.after_s.value(), 26, 0.5);  // half a period, two more, and the timeout
  EXPECT_EQ(blocked.chance, 1);
  EXPECT_EQ(restart_of("xxxxx"), Restart::if_sustained);
  EXPECT_EQ(restart_of("xxxxx", {.period_s = 1}), Restart::yes);
  EXPECT_EQ(restart_of(".x...", {.failures = 1}), Restart::yes);
}

TEST(Liveness, AStallThatOnlySomeTimingsWouldCatchSaysSo) {
  const Liveness stalled =
      judge_liveness(round_of(std::string(25, 'x') + std::string(20, '.')), {});
  EXPECT_EQ(stalled.restart, Restart::yes);
  EXPECT_NEAR(stalled.chance.value(), 0.5, 0.06);
}

TEST(Liveness, OnlyFailuresThatLastOrRecurOftenAreForecast) {
  EXPECT_EQ(restart_of("....."), Restart::no);
  EXPECT_EQ(restart_of("xx..."), Restart::no);
  EXPECT_EQ(restart_of("....x"), Restart::no);
  EXPECT_EQ(restart_of("x" + std::string(14, '.') + "x" + std::string(14, '.')), Restart::no);
  EXPECT_EQ(restart_of("...xx"), Restart::if_sustained);
  EXPECT_EQ(restart_of("x.xx."), Restart::if_sustained);
}

TEST(Liveness, AQueueThatKeepsGrowingIsForecastBeforeAnyProbeFails) {
  Figures round = round_of(".....");
  round.load = {.rate = 14, .ok_per_s = 12.5};
  for (int i = 0; i < 500; ++i) round.health.samples.push_back({10.0 * i, 1.2 * i, 0, 200});
  EXPECT_EQ(judge_liveness(round, {}).restart, Restart::if_sustained);
  for (Sample& sample : round.health.samples) sample.latency_ms = 300;
  EXPECT_EQ(judge_liveness(round, {}).restart, Restart::no);
}

}  // namespace
}  // namespace looplab::loadtests
