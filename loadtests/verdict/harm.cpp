#include "loadtests/verdict/harm.h"

#include <algorithm>
#include <cmath>

namespace looplab::loadtests {
namespace {

constexpr double kPauseMs = 50;
constexpr char kRateLimited[] = "status 429";

std::uint64_t probes_failed_as(const Figures& round, std::string_view cause) {
  const auto count = [key = std::string{cause}](const ProbeFigures& probe) {
    return probe.failures.contains(key) ? probe.failures.at(key) : 0;
  };
  return count(round.health) + count(round.fresh);
}

bool is_certainly_harmed(const Figures& round, double threshold_ms) {
  std::uint64_t excused =
      probes_failed_as(round, kRateLimited) + probes_failed_as(round, name_of(Failure::local));
  if (round.health.late_max_ms > 2 * kPauseMs)
    excused += probes_failed_as(round, name_of(Failure::timed_out));
  return round.health.p99_ms - round.health.late_p99_ms >
             threshold_ms + round.health.late_p99_ms / 2 ||
         round.health.failed + round.fresh.failed > excused;
}

double failed_share(const ProbeFigures& probe) {
  return probe.sent == 0 ? 0 : static_cast<double>(probe.failed) / static_cast<double>(probe.sent);
}

}  // namespace

double harm_threshold_ms(const Result& result) {
  return result.budget_ms.value_or(kUsualThresholdMs);
}

bool is_harmed(const Figures& round, double threshold_ms) {
  constexpr double kAsGoodAsOnTimeMs = 2;
  const ProbeFigures& health = round.health;
  return is_certainly_harmed(round, threshold_ms) ||
         (health.p99_ms > threshold_ms &&
          health.late_p99_ms <= std::max(kAsGoodAsOnTimeMs, threshold_ms / 20));
}

bool prober_fell_behind(const Figures& round, double threshold_ms) {
  if (is_harmed(round, threshold_ms)) return false;
  return round.health.late_p99_ms > kPauseMs || round.health.p99_ms > threshold_ms ||
         probes_failed_as(round, name_of(Failure::timed_out)) > 0;
}

bool was_rate_limited(const Figures& round) { return probes_failed_as(round, kRateLimited) > 0; }

bool prober_ran_short(const Figures& round) {
  return probes_failed_as(round, name_of(Failure::local)) > 0;
}

std::vector<const Figures*> every_round(const Run& run) {
  std::vector<const Figures*> rounds;
  for (const Figures& round : run.rounds) rounds.push_back(&round);
  if (rounds.empty()) rounds.push_back(&run);
  for (const Figures& round : run.retests) rounds.push_back(&round);
  return rounds;
}

const Run* idle_run_for(const Result& result, const Run& run) {
  const auto idle = std::ranges::find_if(result.runs, [&](const Run& other) {
    return other.is_idle() && other.health_url == run.health_url;
  });
  return idle == result.runs.end() ? nullptr : &*idle;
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
