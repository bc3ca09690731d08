#include "loadtests/verdict/harm.h"

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

constexpr char kRateLimited[] = "status 429";

std::uint64_t probes_failed_as(const Figures& round, std::string_view cause) {
  const auto count = [key = std::string{cause}](const ProbeFigures& probe) {
    return probe.failures.contains(key) ? probe.failures.at(key) : 0;
  };
  return count(round.health) + count(round.fresh);
}

double failed_share(const ProbeFigures& probe) {
  return probe.sent == 0 ? 0 : static_cast<double>(probe.failed) / static_cast<double>(probe.sent);
}

// A wait outside the run's rounds, that would have done harm within one and is unlike any there.
bool is_lone_stall(const Result& result, const Run& run, double wait_ms) {
  const Run* idle = idle_run_for(result, run);
  const double round_ms = 1000 * every_round(run).front()->duration_s;
  const double harmful_ms =
      std::min(budget_of(result) + kTailShare * round_ms, 1000 * result.liveness_probe.timeout_s);
  return idle && wait_ms > harmful_ms &&
         wait_ms >
             kClearlyWorse * std::max({run.health.max_ms, idle->health.max_ms, idle->fresh.max_ms});
}

}  // namespace

double budget_of(const Result& result) { return result.budget_ms.value_or(kUsualBudgetMs); }

bool is_harmed(const Figures& round, double budget_ms) {
  const ProbeFigures& health = round.health;
  std::uint64_t excused =
      probes_failed_as(round, kRateLimited) + probes_failed_as(round, name_of(Failure::local));
  if (health.late_max_ms > kOwnPauseMs)
    excused += probes_failed_as(round, name_of(Failure::timed_out));
  // Probes that are sent late go out in a bunch, and so also wait for each other.
  const bool was_on_time = health.late_p99_ms <= std::max(kOnTimeMs, kOnTimeShare * budget_ms);
  return health.p99_ms - (was_on_time ? 0 : kClearlyWorse * health.late_p99_ms) > budget_ms ||
         health.failed + round.fresh.failed > excused;
}

const Figures* harmed_figures(const Result& result, const Run& run) {
  if (is_harmed(run, budget_of(result))) return &run;
  for (const Figures* round : every_round(run)) {
    if (is_harmed(*round, budget_of(result))) return round;
  }
  return nullptr;
}

bool prober_fell_behind(const Figures& round, double budget_ms) {
  if (is_harmed(round, budget_ms)) return false;
  return round.health.late_p99_ms > kOwnPauseMs || round.health.p99_ms > budget_ms ||
         probes_failed_as(round, name_of(Failure::timed_out)) > 0;
}

bool was_rate_limited(const Figures& round) { return probes_failed_as(round, kRateLimited) > 0; }

bool prober_ran_short(const Figures& round) {
  return probes_failed_as(round, name_of(Failure::local)) > 0;
}

bool stalled_on_first_use(const Result& result, const FirstRequest& first) {
  const Run* run = result.find(result.find(kMixRun) ? kMixRun : first.route);
  return run && is_lone_stall(result, *run, first.longest_wait_ms() - first.health.late_max_ms);
}

bool stalled_after_load(const Result& result, const Run& run) {
  return run.has_load() && (run.wait_after_ms > 1000 * result.liveness_probe.timeout_s ||
                            is_lone_stall(result, run, run.wait_after_ms));
}

bool is_falling_behind(const Run& run, const LivenessProbe& probe) {
  if (run.rounds.empty() || run.load.ok_per_s >= (1 - kTailShare) * run.load.rate) return false;
  // Only the bound on what is in flight, which real clients lack, stops this queue from growing.
  const bool is_at_bound = run.load.failed_as(kNotSent) > 0;
  const double quarter_s = run.rounds.front().duration_s / 4;
  double before_ms = 0;
  for (const double quarter : {0, 1, 2, 3}) {
    const auto samples =
        samples_between(run.health, quarter * quarter_s, (quarter + 1) * quarter_s);
    if (samples.empty()) return false;
    const double median_ms = percentile(sorted_values(samples, &Sample::latency_ms), 50);
    if (median_ms < kGrowthEachQuarter * before_ms && !is_at_bound) return false;
    before_ms = median_ms;
  }
  return before_ms > kQueueWorthTelling * 1000 * probe.timeout_s;
}

std::vector<const Figures*> every_round(const Run& run) {
  std::vector<const Figures*> rounds;
  for (const Figures& round : run.rounds) rounds.push_back(&round);
  if (rounds.empty()) rounds.push_back(&run);
  for (const Figures& round : run.retests) rounds.push_back(&round);
  return rounds;
}

bool is_retest(const Run& run, const Figures& round) {
  return std::ranges::any_of(run.retests, [&](const Figures& each) { return &each == &round; });
}

const Run* idle_run_for(const Result& result, const Run& run) {
  const auto idle = std::ranges::find_if(result.runs, [&](const Run& other) {
    return other.is_idle() && other.health_url == run.health_url;
  });
  return idle == result.runs.end() ? nullptr : &*idle;
}

bool is_folded(const Result& result, const Run& run) {
  return result.runs.size() > kManyRoutes && run.has_load() && run.load.failed == 0 &&
         !run.safe_rate && !harmed_figures(result, run) && !stalled_after_load(result, run);
}

std::vector<const Run*> ranked_by_harm(const Result& result) {
  std::vector<const Run*> ranked;
  for (const Run& run : result.runs) {
    if (!run.is_idle()) ranked.push_back(&run);
  }
  // Failures outrank slowness once there are enough of them to be the p99.
  std::ranges::stable_sort(ranked, std::greater{}, [](const Run* run) {
    return std::pair{std::floor(100 * failed_share(run->health)), run->health.p99_ms};
  });
  return ranked;
}

}  // namespace looplab::loadtests
