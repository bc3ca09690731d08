// The rules of blame, on timelines that would take minutes to measure.

#include "loadtests/verdict/verdict.h"

#include <gmock/gmock.h>

#include <random>

#include "loadtests/verdict/blame.h"
#include "tests/loadtests/made_up.h"

namespace looplab::loadtests {
namespace {

using testing::HasSubstr;
using StallsFrom = std::function<std::vector<Stall>(double began_s, bool is_loaded)>;

// Rest, load, and then each in turn for as long as the verdict asks and the time allows.
Result measure(const StallsFrom& stalls_from) {
  Result result{.budget_ms = 200};
  double now_s = 0;
  const auto next_round = [&](bool is_loaded) {
    const Figures round = round_with(stalls_from(now_s, is_loaded), now_s);
    now_s += is_loaded ? 5.6 : 5.05;
    return is_loaded ? loaded(round) : round;
  };
  result.run_named(kIdleRun).add_round(next_round(false));
  result.run_named("/a").add_round(next_round(true));
  while (now_s < 27 &&
         (needs_retest(result, result.runs[0]) || needs_retest(result, result.runs[1]))) {
    if (needs_retest(result, result.runs[1])) result.runs[1].add_retest(next_round(true));
    if (now_s < 27) result.runs[0].add_retest(next_round(false));
  }
  return result;
}

std::vector<Stall> timer_stalls(double began_s, double period_s, double phase_s) {
  std::vector<Stall> stalls;
  for (int i = 0; phase_s + i * period_s < began_s + 5; ++i) {
    const double at_s = phase_s + i * period_s;
    if (at_s >= began_s) stalls.push_back({1000 * (at_s - began_s), 600});
  }
  return stalls;
}

TEST(Blame, ATimerThatFallsOnTheFirstRequestIsNotItsFirstUse) {
  Result result = measure([](double began_s, bool) { return timer_stalls(began_s, 11, 1); });
  result.first_requests = {{"/a", 600, "", round_with({{0, 600}}).health}};
  EXPECT_EQ(judge(result).culprit, std::nullopt);
}

TEST(Blame, ARetestWhoseLoadFailedClearsNobody) {
  Result result = measure([](double began_s, bool is_loaded) {
    return is_loaded && began_s < 6 ? std::vector<Stall>{{0, 600}} : std::vector<Stall>{};
  });
  result.budget_ms.reset();
  result.runs[1].retests.at(0).load.add_failure("status 401", 500);
  EXPECT_EQ(judge(result).outcome, Outcome::unproven);
}

TEST(Blame, NoTimerOfAnyPeriodOrPhaseIsBlamedOnARoute) {
  for (int tenths = 10; tenths < 250; tenths += 3) {
    for (const double phase : {0.02, 0.2, 0.4, 0.6, 0.8}) {
      const double period_s = tenths / 10.0;
      const Result result = measure(
          [&](double began_s, bool) { return timer_stalls(began_s, period_s, phase * period_s); });
      const Verdict verdict = judge(result);
      if (blame_of(result, result.runs[1]) == Blame::first_use)
        continue;  // it fell just as the load began, and never again
      EXPECT_EQ(verdict.culprit, std::nullopt)
          << period_s << " s from " << phase << ": " << verdict.headline;
    }
  }
}

TEST(Blame, ATimerIsNamedWithItsPeriod) {
  const Verdict verdict =
      judge(measure([](double began_s, bool) { return timer_stalls(began_s, 7, 6.5); }));
  EXPECT_EQ(verdict.outcome, Outcome::fail);
  EXPECT_THAT(verdict.headline, HasSubstr("stalls about every 7 s"));
}

TEST(Blame, ATimerKeepsItsPeriodThoughABlockingRouteShiftsIt) {
  const Verdict verdict = judge(measure([](double began_s, bool is_loaded) {
    return is_loaded ? std::vector<Stall>{{0, 1700}, {1700, 1700}, {3400, 1700}}
                     : timer_stalls(began_s, 2, began_s + began_s / 13);
  }));
  EXPECT_THAT(verdict.findings, testing::Contains(HasSubstr("stalls about every 2 s")));
}

TEST(Blame, ARareLongJobBesideAFrequentShortOneIsNotBlamedOnARoute) {
  int round = 0;
  const Result result = measure([&](double, bool) {
    const bool has_long_job = ++round == 2 || round == 3;
    return std::vector<Stall>{
        {100, 250}, {1100, 250}, {2100, has_long_job ? 900.0 : 250}, {3100, 250}, {4100, 250}};
  });
  EXPECT_EQ(judge(result).culprit, std::nullopt);
}

TEST(Blame, StallsThatComeInPairsHaveNoPeriod) {
  const Verdict verdict = judge(measure([](double began_s, bool) {
    return std::vector<Stall>{{37 * began_s, 300}, {37 * began_s + 1000, 300}};
  }));
  EXPECT_THAT(verdict.headline, HasSubstr("now and then"));
}

TEST(Blame, StallsThatComeByChanceAreSeldomBlamed) {
  std::mt19937 random{12};
  int blamed = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const auto by_chance = [&](double, bool) {
      return random() % 2 == 0
                 ? std::vector<Stall>{}
                 : std::vector<Stall>{{500.0 + static_cast<double>(random() % 3500), 600}};
    };
    if (judge(measure(by_chance)).culprit) ++blamed;
  }
  EXPECT_LE(blamed, 12);
}

TEST(Blame, ARouteThatStallsOnceInEachLoadIsNamed) {
  double at_ms = 0;
  const Result result = measure([&](double, bool is_loaded) {
    return is_loaded ? std::vector<Stall>{{at_ms = at_ms * 2 + 600, 600}} : std::vector<Stall>{};
  });
  EXPECT_EQ(judge(result).culprit, "/a");
}

TEST(Blame, ARealCulpritIsNamedBesideATimer) {
  const Verdict verdict = judge(measure([](double began_s, bool is_loaded) {
    return timer_stalls(began_s, is_loaded ? 0.7 : 4, 0.5);
  }));
  EXPECT_EQ(verdict.culprit, "/a");
  EXPECT_THAT(verdict.findings, testing::Contains(HasSubstr("whatever the load")));
}

TEST(Blame, ARealCulpritIsNamedBesideATimerThatTakesMostOfTheTime) {
  const Verdict verdict = judge(measure([](double began_s, bool is_loaded) {
    return is_loaded ? std::vector<Stall>{{0, 1700}, {1700, 1700}, {3400, 1700}}
                     : timer_stalls(began_s, 1, 0.1);
  }));
  EXPECT_EQ(verdict.culprit, "/a");
}

TEST(Blame, ARouteThatAddsLittleToASlowCheckIsNotNamed) {
  const auto taking = [](double latency_ms) {
    return Figures{.health = summarise(std::vector<Sample>(500, {0, latency_ms, 0, 200}), 0),
                   .duration_s = 5};
  };
  Result result{.budget_ms = 200};
  for (int round = 0; round < 3; ++round) {
    result.run_named(kIdleRun).add_round(taking(302));
    result.run_named("/a").add_round(loaded(taking(308)));
  }
  EXPECT_THAT(judge(result).headline, HasSubstr("slow even with no load"));
}

// Under the load nothing is answered for 600 ms at a time. What else was seen decides why.
Blame blame_given(const std::vector<Close>& closes, const Blocking& inside = {},
                  double at_rest_ms = 1) {
  Result result = measure([](double began_s, bool is_loaded) {
    return is_loaded ? timer_stalls(began_s, 0.7, 0.5) : std::vector<Stall>{};
  });
  result.runs[0].health.p50_ms = at_rest_ms;
  result.runs[1].rounds[0].health.closes = closes;
  result.runs[1].blocking = inside;
  return blame_of(result, result.runs[1]);
}

TEST(BlockedLoop, IsToldFromAFullPoolByMostOfTheCloses) {
  EXPECT_EQ(blame_given({{500, 500}, {400, 400}, {100, 400}, {300, 1}, {0, 500}}), Blame::blocks);
  EXPECT_EQ(blame_given({{0, 500}, {1, 400}, {3, 450}, {0, 300}, {300, 590}}), Blame::slows_check);
}

TEST(BlockedLoop, IsNotClearedByClosesThatCameAsATurnEnded) {
  EXPECT_EQ(blame_given({{20, 320}, {25, 325}, {200, 500}}), Blame::blocks);
}

TEST(BlockedLoop, IsNotGuessedAt) {
  EXPECT_EQ(blame_given({}), Blame::blocks_or_slows);
  EXPECT_EQ(blame_given({{500, 500}, {400, 400}, {0, 500}}), Blame::blocks_or_slows);
  EXPECT_EQ(blame_given({{0, 180}, {0, 181}}, {}, 180), Blame::blocks_or_slows);
}

TEST(BlockedLoop, IsKnownFromInsideThoughAProxyClosesAtOnce) {
  const auto inside = [](std::uint64_t stalls, double blocked_ms, std::uint64_t processes = 1) {
    return Blocking{std::vector<Blocker>{}, stalls, processes, blocked_ms, 600, 5000};
  };
  EXPECT_EQ(blame_given({{0, 500}}, inside(40, 4200)), Blame::blocks);
  EXPECT_EQ(blame_given({{0, 500}}, inside(4, 2200, 4)), Blame::blocks);
  EXPECT_EQ(blame_given({{0, 500}}, inside(40, 2600, 4)), Blame::slows_check);
  EXPECT_EQ(blame_given({}, inside(0, 0)), Blame::slows_check);
  EXPECT_EQ(blame_given({}, inside(23, 2400)), Blame::blocks_or_slows);
}

TEST(Verdict, NoRateIsCalledSafeBeforeADeathThatItMayHaveCaused) {
  Result result = measure([](double, bool) { return std::vector<Stall>{}; });
  result.runs[1].safe_rate = 100;
  EXPECT_THAT(judge(result).findings, testing::Contains(HasSubstr("is safe up to")));
  result.server_ending = "was killed";
  EXPECT_THAT(judge(result).findings, testing::IsEmpty());
}

TEST(Verdict, StartsAsUnproven) { EXPECT_EQ(judge({}).outcome, Outcome::unproven); }

TEST(Verdict, AProberThatFellBehindProvesNothingEitherWay) {
  Result result = measure([](double, bool) { return std::vector<Stall>{}; });
  ASSERT_EQ(judge(result).outcome, Outcome::pass);
  Figures paused = round_with({{1000, 500}});
  for (Sample& sample : paused.health.samples) sample.late_ms = sample.latency_ms - 1;
  paused.health = summarise(paused.health.samples, 0);
  result.runs[0] = {{}, kIdleRun};
  result.runs[0].add_round(paused);
  EXPECT_THAT(judge(result).headline, testing::StartsWith("UNPROVEN: looplab itself fell behind"));
}

}  // namespace
}  // namespace looplab::loadtests
