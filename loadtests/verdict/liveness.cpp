#include "loadtests/verdict/liveness.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"

namespace looplab::loadtests {
namespace {

constexpr int kTimings = 200;
// A restart that would take longer than this to come by chance is not put down to the load.
constexpr double kLongestForecastMs = 3600e3;

struct Replay {
  int probes = 0;
  std::optional<double> restart_at_ms;
};

const Sample& last_before(const std::vector<Sample>& samples, double at_ms) {
  const auto next = std::ranges::upper_bound(samples, at_ms, {}, &Sample::at_ms);
  return next == samples.begin() ? *next : *std::prev(next);
}

// A new connection is never answered sooner than an open one, and these are far more frequent.
bool is_too_slow(const Sample& health, const LivenessProbe& probe) {
  return health.latency_ms - health.late_ms > 1000 * probe.timeout_s;
}

// The kubelet's probes from `at_ms` on. Each fares as the last samples before it did.
Replay replay(const Figures& round, const LivenessProbe& probe, double at_ms) {
  const std::vector<Sample>& fresh = round.fresh.samples;
  const std::vector<Sample>& health = round.health.samples;
  const double spacing_ms = 1000 * std::min(probe.period_s, 1.0);
  Replay replay;
  int failures = 0;
  while (at_ms < fresh.back().at_ms + spacing_ms) {
    const Sample& sample = last_before(fresh, at_ms);
    const bool times_out = !health.empty() && is_too_slow(last_before(health, at_ms), probe);
    const double took_ms = times_out ? 1000 * probe.timeout_s : sample.latency_ms;
    ++replay.probes;
    failures = times_out || sample.failed() ? failures + 1 : 0;
    if (failures == probe.failures) return {replay.probes, at_ms + took_ms};
    at_ms += std::max(1000 * probe.period_s, took_ms);  // they come one at a time
  }
  return replay;
}

// One stall that has passed says nothing of the future. Failures that recur, or last, do.
bool failures_would_add_up(const Figures& round, const LivenessProbe& probe) {
  const std::vector<Sample>& fresh = round.fresh.samples;
  int episodes = 0;
  std::size_t streak = 0;
  for (const Sample& sample : fresh) {
    streak = sample.failed() ? streak + 1 : 0;
    if (streak == 1) ++episodes;
  }
  if (streak == fresh.size() || streak >= 2) return true;
  const auto share = [](const std::vector<Sample>& samples, const auto& holds) {
    return static_cast<double>(std::ranges::count_if(samples, holds)) /
           std::max(static_cast<double>(samples.size()), 1.0);
  };
  const double too_slow =
      share(round.health.samples, [&](const Sample& each) { return is_too_slow(each, probe); });
  const bool comes_with_each_request = too_slow > 0 && round.load.p50_ms > 1000 * probe.timeout_s;
  const auto long_stalls = std::ranges::count_if(round.health.stalls, [&](const Stall& stall) {
    return 2 * stall.length_ms > 1000 * probe.timeout_s;
  });
  const bool recurs =
      episodes >= 2 || (episodes == 1 && long_stalls >= 2) || comes_with_each_request;
  if (!recurs) return false;

  // The mean number of throws of a coin until it falls one way so many times in a row. If the run
  // was longer than that and saw no restart, the failures are spaced so that they never line up.
  const double one = std::min(std::max(share(fresh, &Sample::failed), too_slow), 0.99);
  const double all = std::pow(one, probe.failures);
  const double expected_ms = (1 - all) / ((1 - one) * all) * 1000 * probe.period_s;
  return expected_ms > fresh.back().at_ms && expected_ms < kLongestForecastMs;
}

// Requests come faster than they are served, so each quarter of the run is slower than the last.
bool is_falling_behind(const Figures& round, const LivenessProbe& probe) {
  const std::span<const Sample> samples = round.health.samples;
  const std::size_t quarter = samples.size() / 4;
  if (round.load.rate == 0 || quarter == 0) return false;
  // Only the bound on what is in flight, which real clients lack, stops this queue from growing.
  const bool is_at_bound = round.load.failed_as(kNotSent) > 0;
  double before = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const double median =
        percentile(sorted_values(samples.subspan(i * quarter, quarter), &Sample::latency_ms), 50);
    if (median < 1.15 * before && !is_at_bound) return false;
    before = median;
  }
  return before > 1000 * probe.timeout_s / 10 && round.load.ok_per_s < 0.99 * round.load.rate;
}

}  // namespace

Liveness judge_liveness(const Figures& round, const LivenessProbe& probe) {
  const std::vector<Sample>& fresh = round.fresh.samples;
  // No probe is needed for this one: the container has ended.
  if (round.health.down_at_ms) return {Restart::yes, *round.health.down_at_ms / 1000, 1};
  if (round.recovery == Recovery::gone) return {Restart::yes, round.duration_s, 1};
  if (fresh.empty()) return {};
  double timings_long_enough = 0;
  double restarts = 0;
  double total_ms = 0;
  for (int timing = 0; timing < kTimings; ++timing) {
    const Replay seen =
        replay(round, probe, fresh.front().at_ms + 1000 * probe.period_s * timing / kTimings);
    if (seen.probes >= probe.failures) ++timings_long_enough;
    if (seen.restart_at_ms) ++restarts;
    total_ms += seen.restart_at_ms.value_or(0);
  }
  if (restarts > 0)
    return {Restart::yes, total_ms / restarts / 1000, restarts / timings_long_enough};
  const bool would = failures_would_add_up(round, probe) || is_falling_behind(round, probe);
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
                       run.fresh.failed > 0 ? failures : "the server cannot keep up with it");
  }
  return fmt::format("Kubernetes would not restart this pod{}.",
                     run.fresh.failed > 0 ? ", though " + failures : "");
}

}  // namespace looplab::loadtests
