#include "loadtests/results/samples.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "loadtests/report/result_report.h"
#include "loadtests/results/result_file.h"
#include "tests/loadtests/made_up.h"

namespace looplab::loadtests {
namespace {

TEST(Summary, UsesNearestRanksAndCountsFailuresWithTheirWaits) {
  std::vector<Sample> samples;
  for (int i = 200; i >= 1; --i) samples.push_back({.latency_ms = 10.0 * i, .status = 200});
  samples[0].status = 0;
  samples[1].status = 503;
  const ProbeFigures figures = summarise(samples);
  EXPECT_EQ(figures.p50_ms, 1000);
  EXPECT_EQ(figures.p99_ms, 1980);
  EXPECT_EQ(figures.max_ms, 2000);
  EXPECT_EQ(figures.failed, 2U);
  EXPECT_EQ(figures.slower_than_1s, 100U);
  EXPECT_TRUE(has_enough_samples({.sent = 100}, 99));
  EXPECT_FALSE(has_enough_samples({.sent = 99}, 99));
}

TEST(LatencyCounts, KeepsFourDigitsAtEveryScale) {
  LatencyCounts counts;
  counts.add(123us, 98);
  counts.add(45'678us);
  counts.add(9'876'543us);
  EXPECT_EQ(counts.percentile_ms(50), 0.123);
  EXPECT_EQ(counts.percentile_ms(99), 45.68);
  EXPECT_EQ(counts.percentile_ms(100), 9877);
}

TEST(Stalls, AreFoundWithTheirTimesAndLengths) {
  const std::vector<Stall> stalls = round_with({{100, 20}, {500, 300}, {2000, 1200}}).health.stalls;
  ASSERT_EQ(stalls.size(), 2U);
  EXPECT_EQ(stalls[0].at_ms, 500);
  EXPECT_EQ(stalls[1].length_ms, 1201);
}

TEST(Stalls, AreFoundWhenALoopAnswersWhatItReadATurnAgo) {
  const std::vector<double> turn_ends_ms{400, 500, 1200, 1400, 2000, 2400};
  std::vector<Sample> samples{{0, 400, 0, 200}};
  for (int i = 1; i < 200; ++i) {
    const auto read = std::ranges::upper_bound(turn_ends_ms, 10.0 * i);
    samples.push_back({10.0 * i, *(read + 1) - 10.0 * i, 0, 200});
  }
  std::vector<double> ends_ms;
  for (const Stall& stall : find_stalls(samples)) ends_ms.push_back(stall.at_ms + stall.length_ms);
  EXPECT_EQ(ends_ms, turn_ends_ms);
}

TEST(Stalls, AreNotFoundInACheckThatIsMerelySlow) {
  std::vector<Sample> samples(500);
  for (int i = 0; i < 500; ++i) samples[i] = {10.0 * i, i < 100 ? 1.0 : 400.0, 0, 200};
  EXPECT_TRUE(find_stalls(samples).empty());
}

TEST(Stalls, AreNotFoundInAQueueThatOutlastsThePatience) {
  std::vector<Sample> samples(500);
  for (int i = 0; i < 500; ++i) {
    samples[i] = i < 130 ? Sample{10.0 * i, 100 + 90.0 * i, 0, 200}
                         : Sample{10.0 * i, 13'010 - 10.0 * i, 0, 0, Failure::timed_out};
  }
  EXPECT_TRUE(std::ranges::none_of(find_stalls(samples),
                                   [](const Stall& stall) { return stall.at_ms < 4900; }));
}

TEST(Thinning, AnHourOfStallsFitsFiveMegabytesWithExactPercentilesAndEveryStall) {
  std::vector<Stall> stalls(72'000);
  for (int i = 0; i < 72'000; ++i) stalls[i] = {50.0 * i, i == 40'001 ? 49.0 : 40.0};
  Result result;
  result.run_named(kIdleRun).add_round(round_with({}, 0, 3600));
  result.run_named("/a").add_round(loaded(round_with(stalls, 3600, 3600)));
  thin_samples(result);
  const std::string saved = to_json(result);
  EXPECT_LT(saved.size(), 5'000'000U);
  EXPECT_LT(run_report(result).to_html().size(), 5'000'000U);

  const loadtests::Run run = result_from_json(saved).runs.at(1);
  EXPECT_EQ(run.health.sent, 360'000U);
  EXPECT_EQ(run.health.p50_ms, 21);
  EXPECT_EQ(run.health.p99_ms, 41);
  EXPECT_EQ(run.rounds.at(0).health.stalls.size(), stalls.size());
  EXPECT_EQ(sorted_values(run.health.samples, &Sample::latency_ms).back(), 50);
}

}  // namespace
}  // namespace looplab::loadtests
