#include "loadtests/verdict/comparison.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "loadtests/report/change_words.h"
#include "loadtests/report/comparison_words.h"
#include "tests/loadtests/made_up.h"

namespace looplab::loadtests {
namespace {

Change change(Unit unit, std::vector<double> before, std::vector<double> after) {
  return judge_change({"metric", unit, std::move(before)}, {"metric", unit, std::move(after)});
}

TEST(Judge, WithOneRoundOnlyALargeChangeCounts) {
  EXPECT_EQ(change(Unit::ms, {100}, {150}).direction, Direction::within_noise);
  EXPECT_EQ(change(Unit::ms, {0.3}, {3}).direction, Direction::within_noise);
  EXPECT_EQ(change(Unit::ms, {3}, {300}).direction, Direction::worse);
  EXPECT_EQ(change(Unit::ms, {300}, {3}).direction, Direction::better);
  EXPECT_EQ(change(Unit::per_second, {100}, {85}).direction, Direction::within_noise);
  EXPECT_EQ(change(Unit::per_second, {100}, {50}).direction, Direction::worse);
  EXPECT_EQ(change(Unit::per_second, {100}, {0}).direction, Direction::worse);
  EXPECT_EQ(change(Unit::count, {0}, {3}).direction, Direction::worse);
  EXPECT_EQ(change(Unit::count, {0}, {0}).direction, Direction::within_noise);
}

TEST(Judge, SteadyRoundsConfirmASmallerChangeAndNoisyOnesDoNot) {
  EXPECT_EQ(change(Unit::ms, {100, 101, 99}, {150, 149, 152}).direction, Direction::worse);
  EXPECT_EQ(change(Unit::ms, {100, 20, 400}, {150, 900, 160}).direction, Direction::within_noise);
  EXPECT_EQ(change(Unit::per_second, {100, 101, 99}, {85, 86, 84}).direction, Direction::worse);
  EXPECT_EQ(change(Unit::per_second, {100, 100}, {97, 97}).direction, Direction::within_noise);
}

TEST(Judge, AnIntervalIsWordedHoweverWideItIs) {
  EXPECT_EQ(describe_interval({0.25, 0.5}), "2.0x to 4.0x lower");
  EXPECT_EQ(describe_interval({0.5, 3}), "2.0x lower to 3.0x higher");
  EXPECT_EQ(describe_interval({3, 1e9}), "3.0x to far higher");
  EXPECT_EQ(describe_interval({1e7, 1e9}), "far higher");
  EXPECT_EQ(describe_interval({1e-7, 1e9}), "far lower to far higher");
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
  EXPECT_NEAR(held / 2000.0, 0.95, 0.02);
}

TEST(Judge, EveryChangeIsWordedOneWay) {
  EXPECT_EQ(describe_ratio(960, 10), "96x lower");
  EXPECT_EQ(describe_ratio(10, 960), "96x higher");
  EXPECT_EQ(describe_ratio(100, 47), "2.1x lower");
  EXPECT_EQ(describe_ratio(100, 105), "1.05x higher");
  EXPECT_EQ(describe_ratio(3, 0), "lower");
}

// A route that stalls for `stall_ms` in every second, or never.
Result side_with(double stall_ms, Restart restart = Restart::no) {
  std::vector<Stall> stalls;
  for (int i = 0; i < 5 && stall_ms > 0; ++i) stalls.push_back({1000.0 * i, stall_ms});
  Result result;
  result.run_named(kIdleRun).add_round(round_with({}));
  result.run_named("/login").add_round(loaded(round_with(stalls)));
  result.run_named("/other").add_round(loaded(round_with({})));
  result.runs[1].liveness = Liveness{restart};
  return result;
}

Comparison compared(const Result& before, const Result& after) {
  return compare(comparable_from(before), comparable_from(after));
}

TEST(Compare, LeadsWithHealthThenTheRestartVerdictThenSideEffects) {
  Result after = side_with(0);
  after.runs[2].rounds[0].load.ok_per_s = 40;
  const Comparison comparison = compared(side_with(900, Restart::if_sustained), after);
  EXPECT_EQ(headline_of(comparison),
            "Improved: health p99 under /login went from 891 ms to 1.00 ms.");
  EXPECT_EQ(findings_of(comparison).at(0),
            "Under /login, Kubernetes would no longer restart the pod.");
  EXPECT_EQ(findings_of(comparison).at(1),
            "Side effects: ok per second under /other went from 100 to 40.0 (worse).");
}

TEST(Compare, APodThatWouldStillRestartIsNotFixed) {
  EXPECT_EQ(compared(side_with(900, Restart::yes), side_with(200, Restart::yes)).conclusion.answer,
            Answer::not_fixed);
}

TEST(Compare, ClaimsNoGainOfAnyKindIfAServerDied) {
  for (const bool died_before : {true, false}) {
    Result before = side_with(900, Restart::yes);
    Result after = side_with(0);
    (died_before ? before : after).server_ending = "was killed";
    const Comparison comparison = compared(before, after);
    EXPECT_EQ(comparison.conclusion.answer, Answer::unproven);
    EXPECT_EQ(findings_of(comparison), std::vector<std::string>{});
    EXPECT_EQ(std::ranges::count(comparison.changes, Direction::better, &Change::direction), 0);
  }
}

TEST(Compare, SaysNothingOfRestartsUnderALoadThatFailed) {
  Result after = side_with(0);
  after.runs[1].load.add_failure("status 500", 400);
  EXPECT_EQ(findings_of(compared(side_with(900, Restart::yes), after)), std::vector<std::string>{});
}

TEST(Compare, OnlyAClearFailureAndThenAClearPassIsACure) {
  for (const Restart before :
       {Restart::no, Restart::borderline, Restart::if_sustained, Restart::yes}) {
    for (const Restart after : {Restart::no, Restart::borderline, Restart::if_sustained}) {
      const Comparison comparison = compared(side_with(900, before), side_with(0, after));
      EXPECT_EQ(comparison.restarts.at(0).kind == RestartChange::Kind::cured,
                before > Restart::borderline && after == Restart::no);
    }
  }
}

TEST(Compare, AnOlderFileIsJudgedAgainWhereItsProbesWereNearTheTimeout) {
  const auto saved_as = [](Restart restart, const std::vector<Sample>& fresh) {
    Result result = side_with(900, restart);
    result.format = 2;
    result.runs[1].fresh = summarise(fresh);
    return result;
  };
  const Comparison comparison =
      compared(saved_as(Restart::if_sustained, {{500, 1000}, {1500, 1000}, {2500, 450, 0, 200}}),
               saved_as(Restart::no, {{500, 999}, {1500, 999}, {2500, 460, 0, 200}}));
  EXPECT_EQ(comparison.restarts.at(0).kind, RestartChange::Kind::unclear);
}

TEST(Compare, ACheaperCallThatStillBlocksIsSaidTo) {
  Result before = side_with(900);
  Result after = side_with(180);
  after.runs[1].is_blamed = true;
  after.runs[1].cause = threads::Cause::computing;
  EXPECT_THAT(headline_of(compared(before, after)),
              testing::MatchesRegex("Improved: .*, but it still blocks the loop."));

  before.runs[1].blocking.blockers = {{.function = "check", .file = "a.js", .line = 12}};
  after.runs[1].blocking.blockers = {{.function = "check", .file = "a.js", .line = 14}};
  EXPECT_THAT(headline_of(compared(before, after)),
              testing::HasSubstr("the same line still blocks"));
  EXPECT_THAT(findings_of(compared(before, after)),
              testing::Contains("Still blocking in /login: check (a.js:14)."));
}

TEST(Compare, AQuieterMachineEarnsAnUntouchedRouteNothing) {
  Result before = side_with(900);
  before.runs[0].rounds[0].machine_busy = 0.9;
  before.runs[2].rounds[0].load.ok_per_s = 5;
  before.runs[1].cause = threads::Cause::waiting_for_cpu;
  before.runs[1].loop.time[threads::Activity::computing] = 100;
  before.runs[1].loop.time[threads::Activity::runnable] = 800;
  const Comparison comparison = compared(before, side_with(100));
  for (const Change& change : comparison.changes) {
    if (change.metric == "health p50") continue;  // which these made-up stalls move by far more
    EXPECT_NE(change.direction, Direction::better) << change.metric;
  }
}

TEST(Compare, IdleIsOnlyTheControl) {
  Result before = side_with(900);
  before.runs[0] = {{}, kIdleRun};
  before.runs[0].add_round(round_with({{1000, 800}}));
  EXPECT_EQ(compared(before, side_with(900)).conclusion.answer, Answer::no_change);
  EXPECT_EQ(compared(before, side_with(300)).conclusion.answer, Answer::unproven);
}

TEST(Compare, ABusyMachineLeavesOnlyWhatItCannotExplain) {
  Result before = side_with(450);
  before.runs[0].rounds[0].machine_busy = 0.5;
  EXPECT_EQ(compared(before, side_with(200)).conclusion.answer, Answer::unproven);
  EXPECT_EQ(compared(before, side_with(0)).conclusion.answer, Answer::improved);

  Result after = side_with(200);
  after.runs[0].rounds[0].machine_busy = 0.5;
  EXPECT_EQ(compared(side_with(450), after).conclusion.answer, Answer::improved);
}

TEST(Compare, NothingImprovesByDoingLessOrByChance) {
  const std::vector<std::function<void(Result & before, Result & after)>> tricks = {
      [](Result&, Result& after) { after.runs[1].load.add_failure("status 302", 400); },
      [](Result& before, Result&) { before.runs[1].load.add_failure("status 500", 400); },
      [](Result&, Result& after) { after.settings["rate"] = "1 a second"; },
      [](Result&, Result& after) { after.settings["health path"] = "/ping"; },
      [](Result&, Result& after) { after.stopped_early = "it was interrupted"; },
      [](Result&, Result& after) { after.runs[1].doubt_about_check = "it is a cache"; },
      [](Result& before, Result&) { before.runs[1].load.ok_bytes = 5'000'000; },
      [](Result&, Result& after) { after.liveness_probe.timeout_s = 30; },
      [](Result& before, Result&) {
        before.runs.push_back(before.runs[1]);
        before.runs.back().name = "/left-out";
        before.runs.back().liveness.reset();
      },
      [](Result&, Result& after) {
        after.runs[2] = {{}, "/other"};
        after.runs[2].add_round(loaded(round_with({{1000, 3000}})));
      },
      [](Result& before, Result& after) {
        before.runs[1].name = after.runs[1].name = kOutsideLoadRun;
      },
      [](Result& before, Result&) {
        before.runs[1] = {{}, "/login"};
        before.runs[1].add_round(loaded(round_with({{2000, 900}})));
      },
  };
  for (const auto& trick : tricks) {
    Result before = side_with(900);
    Result after = side_with(0);
    trick(before, after);
    EXPECT_EQ(compared(before, after).conclusion.answer, Answer::unproven)
        << headline_of(compared(before, after));
  }
}

}  // namespace
}  // namespace looplab::loadtests
