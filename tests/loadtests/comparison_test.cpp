#include "loadtests/verdict/comparison.h"

#include <gtest/gtest.h>

#include <random>

namespace looplab::loadtests {
namespace {

Change change(Unit unit, std::vector<double> before, std::vector<double> after) {
  return judge({"metric", unit, std::move(before)}, {"metric", unit, std::move(after)});
}

TEST(Judge, WithOneRoundOnlyALargeChangeCounts) {
  EXPECT_EQ(change(Unit::ms, {100}, {150}).verdict, Verdict::within_noise);
  EXPECT_EQ(change(Unit::ms, {0.3}, {3}).verdict, Verdict::within_noise);
  EXPECT_EQ(change(Unit::ms, {3}, {300}).verdict, Verdict::worse);
  EXPECT_EQ(change(Unit::ms, {300}, {3}).verdict, Verdict::better);
  EXPECT_EQ(change(Unit::per_second, {100}, {85}).verdict, Verdict::within_noise);
  EXPECT_EQ(change(Unit::per_second, {100}, {50}).verdict, Verdict::worse);
  EXPECT_EQ(change(Unit::per_second, {100}, {0}).verdict, Verdict::worse);
  EXPECT_EQ(change(Unit::count, {0}, {1}).verdict, Verdict::worse);
  EXPECT_EQ(change(Unit::count, {0}, {0}).verdict, Verdict::within_noise);
}

TEST(Judge, SteadyRoundsConfirmASmallerChangeAndNoisyOnesDoNot) {
  EXPECT_EQ(change(Unit::ms, {100, 101, 99}, {150, 149, 152}).verdict, Verdict::worse);
  EXPECT_EQ(change(Unit::ms, {100, 20, 400}, {150, 900, 160}).verdict, Verdict::within_noise);
  EXPECT_EQ(change(Unit::per_second, {100, 101, 99}, {85, 86, 84}).verdict, Verdict::worse);
  EXPECT_EQ(change(Unit::per_second, {100, 100}, {97, 97}).verdict, Verdict::within_noise);
}

TEST(Judge, TheIntervalHoldsTheTrueRatioAboutNineteenTimesInTwenty) {
  std::mt19937 random{95};
  std::lognormal_distribution<double> noise{0, 0.3};
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> before(5);
    std::vector<double> after(5);
    for (double& value : before) value = 10 * noise(random);
    for (double& value : after) value = 20 * noise(random);
    const auto [low, high] = *change(Unit::ms, before, after).interval;
    if (low <= 2 && 2 <= high) ++held;
  }
  EXPECT_NEAR(held / 2000.0, 0.955, 0.02);
}

}  // namespace
}  // namespace looplab::loadtests
