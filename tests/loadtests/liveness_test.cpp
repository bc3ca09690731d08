#include "loadtests/verdict/liveness.h"

#include <gtest/gtest.h>

#include "tests/loadtests/made_up.h"

namespace looplab::loadtests {
namespace {

// A fresh probe for each second: x timed out, ~ nearly did, and . passed.
Figures round_of(const std::string& seconds) {
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    const double latency_ms = seconds[i] == 'x' ? 1000 : seconds[i] == '~' ? 900 : 1;
    samples.push_back(
        {1000.0 * static_cast<double>(i) + 500, latency_ms, 0, seconds[i] == 'x' ? 0 : 200});
  }
  return {.fresh = summarise(samples), .duration_s = static_cast<double>(seconds.size())};
}

Liveness liveness_of(const std::vector<Figures>& rounds, LivenessProbe probe = {}) {
  loadtests::Run run;
  for (const Figures& round : rounds) run.add_round(round);
  return judge_liveness(run, probe);
}

Restart restart_of(const std::string& seconds, LivenessProbe probe = {}) {
  return liveness_of({round_of(seconds)}, probe).restart;
}

TEST(Liveness, ARestartIsSeenOnlyIfTheRunHoldsEnoughProbesInARow) {
  const Liveness blocked = liveness_of({round_of("....."), round_of(std::string(40, 'x'))});
  EXPECT_EQ(blocked.restart, Restart::yes);
  EXPECT_NEAR(blocked.after_s.value(), 26, 0.5);  // half a period, two more, and the timeout
  EXPECT_EQ(blocked.chance, 1);
  EXPECT_EQ(restart_of("xxxxx", {.period_s = 1}), Restart::yes);
  EXPECT_EQ(restart_of(".x...", {.failures = 1}), Restart::yes);
}

TEST(Liveness, AStallThatOnlySomeTimingsWouldCatchSaysSo) {
  const Liveness stalled = liveness_of({round_of(std::string(25, 'x') + std::string(20, '.'))});
  EXPECT_EQ(stalled.restart, Restart::yes);
  EXPECT_NEAR(stalled.chance.value(), 0.5, 0.06);
}

TEST(Liveness, OnlyFailuresThatLastAreForecast) {
  for (const char* seconds : {"xxxxx", "..xxx", "xx"})
    EXPECT_EQ(restart_of(seconds), Restart::if_sustained) << seconds;
}

TEST(Liveness, NearTheTimeoutItIsBorderlineWhicheverWayTheProbesFell) {
  for (const char* seconds : {"xx~", "~xx", "x.x", "~~~~~", "x.xx.", "....x", "x"})
    EXPECT_EQ(restart_of(seconds), Restart::borderline) << seconds;
}

TEST(Liveness, FailuresTooRareToLineUpAreAPass) {
  EXPECT_EQ(restart_of("....."), Restart::no);
  EXPECT_EQ(restart_of("x" + std::string(14, '.') + "x" + std::string(14, '.')), Restart::no);
  EXPECT_EQ(restart_of(std::string(3599, '.') + "x"), Restart::no);
}

TEST(Liveness, ASilenceAfterTheLoadIsNoClearPass) {
  Figures round = round_of(".....");
  round.wait_after_ms = 29000;
  EXPECT_EQ(liveness_of({round}).restart, Restart::borderline);
}

TEST(Liveness, ProbesOnKeptConnectionsHaveNoSay) {
  Figures one_worker_blocked = round_with({{0, 3000}, {3000, 3000}});
  one_worker_blocked.fresh = round_of(".....").fresh;
  EXPECT_EQ(liveness_of({one_worker_blocked}).restart, Restart::no);
}

TEST(Outage, TakesMoreThanOneFailedConnect) {
  std::vector<Sample> samples = round_with({}).health.samples;
  const auto refuse = [&](std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < to; ++i)
      samples[i] = {samples[i].at_ms, 0, 0, 0, Failure::cannot_connect};
  };
  refuse(100, 101);
  refuse(200, 201);
  EXPECT_EQ(summarise(samples).down_at_ms, std::nullopt);
  refuse(300, 400);
  EXPECT_EQ(summarise(samples).down_at_ms, 3000);
}

}  // namespace
}  // namespace looplab::loadtests
