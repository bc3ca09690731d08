#include "loadtests/verdict/liveness.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace looplab::loadtests {
namespace {

constexpr int kTimings = 20;
// A restart that would take longer than this to come by chance is not put down to the load.
constexpr double kLongestForecastMs = 3600e3;

struct Replay {
  int probes = 0;
  std::optional<double> restart_at_ms;
};

// The kubelet's probes from `at_ms` on. Each fares as the last fresh probe before it did.
Replay replay(const std::vector<Sample>& fresh, const LivenessProbe& probe, double at_ms) {
  const double spacing_ms = 1000 * std::min(probe.period_s, 1.0);
  Replay replay;
  int failures = 0;
  while (at_ms < fresh.back().at_ms + spacing_ms) {
    const Sample& sample = *std::prev(std::ranges::upper_bound(fresh, at_ms, {}, &Sample::at_ms));
    ++replay.probes;
    failures = sample.failed() ? failures + 1 : 0;
    if (failures == probe.failures) return {replay.probes, at_ms + sample.latency_ms};
    at_ms += std::max(1000 * probe.period_s, sample.latency_ms);  // they come one at a time
  }
  return replay;
}

// One stall that has passed says nothing of the future. Failures that recur, or last, do.
bool failures_would_add_up(const std::vector<Sample>& fresh, const LivenessProbe& probe) {
  int episodes = 0;
  std::size_t streak = 0;
  for (const Sample& sample : fresh) {
    streak = sample.failed() ? streak + 1 : 0;
    if (streak == 1) ++episodes;
  }
  if (streak == fresh.size() || streak >= 2) return true;
  if (episodes < 2) return false;

  // The mean number of throws of a coin until it falls one way so many times in a row.
  const auto failed = static_cast<double>(std::ranges::count_if(fresh, &Sample::failed));
  const double one = failed / static_cast<double>(fresh.size());
  const double all = std::pow(one, probe.failures);
  const double expected_ms = (1 - all) / ((1 - one) * all) * 1000 * probe.period_s;
  return expected_ms > fresh.back().at_ms && expected_ms < kLongestForecastMs;
}

// Requests come faster than they are served, so each quarter of the run is slower than the last.
bool is_falling_behind(const Figures& round, const LivenessProbe& probe) {
  const std::span<const Sample> samples = round.health.samples;
  const std::size_t quarter = samples.size() / 4;
  if (round.load.rate == 0 || quarter == 0 || round.load.failed_as(kNotSent) > 0) return false;
  double before = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const double median =
        percentile(sorted_values(samples.subspan(i * quarter, quarter), &Sample::latency_ms), 50);
    if (median < 1.15 * before) return false;
    before = median;
  }
  return before > 1000 * probe.timeout_s / 10 && round.load.ok_per_s < 0.99 * round.load.rate;
}

}  // namespace

Liveness judge_liveness(const Figures& round, const LivenessProbe& probe) {
  const std::vector<Sample>& fresh = round.fresh.samples;
  if (fresh.empty()) return {};
  double timings_long_enough = 0;
  double restarts = 0;
  double total_ms = 0;
  for (int timing = 0; timing < kTimings; ++timing) {
    const Replay seen =
        replay(fresh, probe, fresh.front().at_ms + 1000 * probe.period_s * timing / kTimings);
    if (seen.probes >= probe.failures) ++timings_long_enough;
    if (seen.restart_at_ms) ++restarts;
    total_ms += seen.restart_at_ms.value_or(0);
  }
  if (restarts > 0)
    return {Restart::yes, total_ms / restarts / 1000, restarts / timings_long_enough};
  const bool would = failures_would_add_up(fresh, probe) || is_falling_behind(round, probe);
  return {would ? Restart::if_sustained : Restart::no};
}

std::string describe_liveness(const Run& run) {
  const Liveness liveness = run.liveness.value_or(Liveness{});
  const std::string failures =
      fmt::format("{} of {} probes like its own failed", run.fresh.failed, run.fresh.sent);
  if (liveness.restart == Restart::yes) {
    const std::string chance =
        fmt::format(", for {:.0f}% of the moments at which its probes could fall",
                    100 * liveness.chance.value_or(1));
    return fmt::format("Kubernetes would restart this pod after about {:.0f} s{}.",
                       std::max(liveness.after_s.value_or(0), 1.0),
                       liveness.chance < 1 ? chance : "");
  }
  if (liveness.restart == Restart::if_sustained) {
    return fmt::format("Kubernetes would restart this pod if this load went on: {}.",
                       run.fresh.failed > 0 ? failures : "health was getting steadily slower");
  }
  return fmt::format("Kubernetes would not restart this pod{}.",
                     run.fresh.failed > 0 ? ", though " + failures : "");
}

}  // namespace looplab::loadtests
