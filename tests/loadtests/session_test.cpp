// The real Session and the real verdict, on servers that would take hours to measure.

#include <gmock/gmock.h>

#include "tests/loadtests/made_up.h"
#include "tests/loadtests/simulated_server.h"

namespace looplab::loadtests {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;

#ifdef __OPTIMIZE__
constexpr std::uint32_t kServers = 400;
#else
constexpr std::uint32_t kServers = 20;
#endif
constexpr double kHorizonMs = 1e6;

class Dice {
 public:
  explicit Dice(std::uint32_t seed) : random_{seed} {}

  // Evenly on a logarithmic scale.
  double between(double low, double high) { return low * std::pow(high / low, share()); }
  double share() { return (static_cast<double>(random_()) + 0.5) / 0x1p32; }

 private:
  std::mt19937 random_;
};

std::vector<Stall> timer(double period_ms, double length_ms, double first_ms,
                         double until_ms = kHorizonMs) {
  std::vector<Stall> stalls;
  for (int i = 0; first_ms + i * period_ms < until_ms; ++i)
    stalls.push_back({first_ms + i * period_ms, length_ms});
  return stalls;
}

std::vector<Stall> any_timer(Dice& dice) {
  const double period_ms = dice.between(500, 15000);
  return timer(period_ms, std::min(dice.between(150, 1500), period_ms / 2),
               period_ms * dice.share());
}

std::vector<Stall> any_random_stalls(Dice& dice) {
  const double mean_gap_ms = dice.between(300, 8000);
  const double length_ms = dice.between(120, 800);
  std::vector<Stall> stalls{{-mean_gap_ms * std::log(dice.share()), length_ms}};
  while (stalls.back().at_ms < kHorizonMs)
    stalls.push_back(
        {stalls.back().at_ms + length_ms - mean_gap_ms * std::log(dice.share()), length_ms});
  return stalls;
}

// It begins once the server has been seen at rest, as a load does.
std::vector<Stall> any_burst(Dice& dice) {
  const double start_ms = dice.between(5000, 15000);
  return timer(500, dice.between(150, 450), start_ms, start_ms + dice.between(2000, 60000));
}

SimulatedRoute any_innocent_route(Dice& dice, const std::string& name) {
  return {name, dice.between(0.02, 0.5), dice.between(20, 300)};
}

// Counts the servers on which a route is blamed for what the server does by itself.
std::uint32_t count_false_blame(Duration blame_time, std::uint32_t servers) {
  std::uint32_t blamed = 0;
  std::uint32_t tested = 0;
  for (std::uint32_t seed = 0; seed < servers; ++seed) {
    Dice dice{seed};
    SimulatedServer server;
    server.plan.blame_time = blame_time;
    server.own_stalls = std::array{any_timer, any_random_stalls, any_burst}[seed % 3](dice);
    for (std::uint32_t i = 0; i <= seed % 4; ++i)
      server.routes.push_back(any_innocent_route(dice, "/" + std::to_string(i)));
    const Result result = server.measure(seed);
    if (result.verdict.culprit) ++blamed;
    if (std::ranges::none_of(result.runs,
                             [](const Run& run) { return run.experiment.has_value(); }))
      continue;
    ++tested;
    EXPECT_EQ(result.verdict.outcome, Outcome::fail) << seed;
  }
  EXPECT_GT(tested, servers / 2);
  std::cout << blamed << " of " << servers << " blamed an innocent route\n";
  return blamed;
}

TEST(Blame, FallsOnAnInnocentRouteInAtMostOneRunOfForty) {
  EXPECT_LE(count_false_blame(Plan{}.blame_time, kServers), kServers / 40);
}

TEST(Blame, KeepsThatBoundHoweverLongItGoesOn) {
  EXPECT_LE(count_false_blame(100s, kServers / 2), kServers / 2 / 40);
}

TEST(Blame, FallsOnARouteThatBlocksInAtLeastNineteenRunsOfTwenty) {
  using Background = std::vector<Stall> (*)(Dice&);
  const Background nothing = [](Dice&) { return std::vector<Stall>{}; };
  for (const Background background : {nothing, any_timer, any_random_stalls, any_burst}) {
    std::uint32_t named = 0;
    for (std::uint32_t seed = 0; seed < kServers / 2; ++seed) {
      Dice dice{seed};
      SimulatedServer server;
      server.own_stalls = background(dice);
      server.routes = {any_innocent_route(dice, "/a"), {"/login", dice.between(25, 1000), 0.1}};
      if (server.measure(seed).find("/login")->is_blamed) ++named;
    }
    std::cout << named << " of " << kServers / 2 << " named the route that blocks\n";
    EXPECT_GE(named, kServers / 2 * 19 / 20);
  }
}

TEST(Blame, FallsOnARouteThatBlocksOnlyNowAndThen) {
  for (const std::uint64_t every : {100, 200, 600}) {  // of 200 requests a second
    SimulatedServer server;
    server.routes = {{.name = "/a", .blocks_ms = 300, .blocks_every = every}};
    EXPECT_EQ(server.measure().verdict.culprit, "/a") << every;
  }
}

TEST(Blame, FallsOnEachOfSeveralCulprits) {
  SimulatedServer server;
  server.routes = {{"/a", 100}, {"/quiet"}, {"/b", 300}};
  const Result result = server.measure();
  EXPECT_EQ(result.verdict.culprit, "/b");
  EXPECT_TRUE(result.find("/a")->is_blamed && !result.find("/quiet")->experiment);
  EXPECT_EQ(result.find("/a")->experiment->pairs.size(), 7)
      << "1.9^7 is the first power over 2 x 40";
}

TEST(Blame, DoesNotFallOnARouteThatAddsLittleToASlowCheck) {
  SimulatedServer server;
  server.check_ms = 99;
  server.routes = {{"/a", 2}};
  EXPECT_EQ(server.measure().verdict.culprit, std::nullopt);

  SimulatedServer slower;
  slower.check_ms = 300;
  slower.routes = {{"/a", 2}};
  EXPECT_THAT(slower.measure().verdict.headline, HasSubstr("slow even with no load"));
}

TEST(Undecided, StillFailsTheGateAndSaysHowMuchLongerItWouldNeed) {
  SimulatedServer server;
  server.own_stalls = {{7000, 600}};
  server.routes = {{"/a"}};
  const Verdict verdict = server.measure().verdict;
  EXPECT_THAT(verdict.headline, ContainsRegex("^FAIL: the server stalled once, for .*load on /a"));
  EXPECT_THAT(verdict.findings, Contains(ContainsRegex("/a is not shown.*about [0-9]+ s more")));
  EXPECT_LT(server.seconds_taken(), 30);
}

TEST(Description, OfATimerHasItsPeriod) {
  for (const double first_ms : {500, 2000, 6500}) {
    SimulatedServer server;
    server.own_stalls = timer(7000, 600, first_ms);
    server.routes = {{"/a"}, {"/b"}};
    EXPECT_THAT(server.measure().verdict.headline, HasSubstr("stalls about every 7 s")) << first_ms;
  }
}

TEST(Description, OfOtherStallsHasNone) {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    Dice dice{seed};
    SimulatedServer server;
    server.own_stalls = any_random_stalls(dice);
    server.routes = {{"/a"}, {"/b"}};
    EXPECT_THAT(server.measure().verdict.headline, testing::Not(HasSubstr("about every"))) << seed;
  }
}

TEST(Description, OfAStallOnFirstUseNamesNoCulprit) {
  SimulatedServer server;
  server.routes = {{.name = "/a", .first_blocks_ms = 600}};
  const Verdict verdict = server.measure().verdict;
  EXPECT_THAT(verdict.headline,
              HasSubstr("FAIL: the server stalled once, during the first request to /a"));
  EXPECT_EQ(verdict.culprit, std::nullopt);
}

Result calm_result() {
  SimulatedServer server;
  server.routes = {{"/a"}};
  return server.measure();
}

Verdict verdict_on(const Result& result) { return word_verdict(result, judge(result)); }

TEST(ManyRoutes, ThreeCulpritsOfEightyAreNamedInTwoMinutes) {
  SimulatedServer server;
  server.plan.screens = true;
  for (int i = 0; i < 80; ++i)
    server.routes.push_back({.name = "/" + std::to_string(i), .blocks_ms = i % 30 == 7 ? 60.0 : 0});
  const Result result = server.measure();
  for (const auto& run : result.runs)
    EXPECT_EQ(run.is_blamed, run.name == "/7" || run.name == "/37" || run.name == "/67")
        << run.name;
  EXPECT_LT(server.seconds_taken(), 120);
}

TEST(ManyRoutes, OneThatIsSlowToReplyIsLoadedInFull) {
  SimulatedServer server;
  server.plan.screens = true;
  for (int i = 0; i < 12; ++i)
    server.routes.push_back(
        {.name = "/" + std::to_string(i), .then_waits_ms = i == 3 ? 600.0 : 40});
  EXPECT_THAT(server.measure().verdict.headline, HasSubstr("11 for 0.5 s each and 1 for 5 s"));
}

TEST(ManyRoutes, APassSaysHowLongEachWasLoaded) {
  SimulatedServer server;
  server.plan.screens = true;
  for (int i = 0; i < 12; ++i) server.routes.push_back({"/" + std::to_string(i)});
  EXPECT_THAT(server.measure().verdict.headline,
              HasSubstr("under 12 routes with 8 in flight, for 0.5 s each"));
}

TEST(Verdict, StartsAsUnproven) { EXPECT_EQ(judge({}).outcome, Outcome::unproven); }

TEST(Verdict, AStallThatOnlyTheRecoverySawIsNoPass) {
  Result result = calm_result();
  ASSERT_EQ(result.verdict.outcome, Outcome::pass);
  result.runs[1].wait_after_ms = 300;
  EXPECT_THAT(verdict_on(result).headline,
              HasSubstr("FAIL: the server stalled just after the load on /a"));
}

TEST(Verdict, AStallIsNoPassWhereverItFallsAroundTheClosingRest) {
  const Result calm = calm_result();
  const double rest_at_ms = 1000 * calm.runs[0].retests.back().began_s;
  for (double at_ms = rest_at_ms - 100; at_ms < rest_at_ms + 100; at_ms += 10) {
    SimulatedServer server;
    server.routes = {{"/a"}};
    server.own_stalls = {{at_ms, 400}};
    EXPECT_EQ(server.measure().verdict.outcome, Outcome::fail) << at_ms;
  }
}

TEST(Verdict, AQueueThatKeepsGrowingIsNoPass) {
  Result result = calm_result();
  result.budget_ms = 1000;
  result.runs[1].load.rate = 1.2 * result.runs[1].load.ok_per_s;
  EXPECT_EQ(verdict_on(result).outcome, Outcome::pass);
  for (Sample& sample : result.runs[1].health.samples) sample.latency_ms = sample.at_ms / 10;
  EXPECT_THAT(verdict_on(result).headline, ContainsRegex("^FAIL: .*falling behind"));
  EXPECT_THAT(verdict_on(result).findings, testing::IsEmpty()) << "nor is the pod called safe";
}

TEST(Verdict, APairWhoseLoadDidNoWorkTestedNothing) {
  SimulatedServer server;
  server.plan.budget_ms.reset();
  server.own_stalls = {{7000, 600}};
  server.routes = {{"/a"}};
  Result result = server.measure();
  ASSERT_EQ(result.verdict.outcome, Outcome::measured);
  result.runs[1].retests.back().load.ok = 0;
  result.runs[1].retests.back().load.add_failure("status 401", 500);
  EXPECT_EQ(judge(result).outcome, Outcome::unproven);
}

TEST(Verdict, NoRateIsCalledSafeBeforeADeathThatItMayHaveCaused) {
  Result result = calm_result();
  result.runs[1].safe_rate = 100;
  EXPECT_THAT(verdict_on(result).findings, Contains(HasSubstr("is safe up to")));
  result.server_ending = "was killed";
  EXPECT_THAT(verdict_on(result).findings, testing::IsEmpty());
}

TEST(Verdict, AProberThatFellBehindProvesNothingEitherWay) {
  Result result = calm_result();
  Figures paused = round_with({{1000, 500}});
  for (Sample& sample : paused.health.samples) sample.late_ms = sample.latency_ms - 1;
  paused.health = summarise(paused.health.samples);
  result.runs[0] = {{}, kIdleRun};
  result.runs[0].add_round(paused);
  EXPECT_THAT(verdict_on(result).headline,
              testing::StartsWith("UNPROVEN: looplab itself fell behind"));
}

}  // namespace
}  // namespace looplab::loadtests
