#include "loadtests/verdict/liveness.h"

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

using Probes = std::span<const Sample>;

constexpr int kTimings = 200;

// Format 1's fresh probes never gave up, so a slow one is not marked as failed.
bool would_fail(const Sample& sample, const LivenessProbe& probe) {
  return sample.failed() || sample.latency_ms - sample.late_ms > 1000 * probe.timeout_s;
}

struct Replay {
  int probes = 0;
  std::optional<double> restart_at_ms;
};

// The kubelet's probes from `at_ms` on. Each fares as the last sample before it did.
Replay replay(Probes samples, const LivenessProbe& probe, double at_ms) {
  const double end_ms = samples.back().at_ms + 1000 * std::min(probe.period_s, 1.0);
  Replay replay;
  for (int failures = 0; at_ms < end_ms;) {
    const Sample& sample = *(std::ranges::upper_bound(samples, at_ms, {}, &Sample::at_ms) - 1);
    const double took_ms = std::min(sample.latency_ms, 1000 * probe.timeout_s);
    ++replay.probes;
    failures = would_fail(sample, probe) ? failures + 1 : 0;
    if (failures == probe.failures) return {replay.probes, at_ms + took_ms};
    at_ms += std::max(1000 * probe.period_s, took_ms);  // they come one at a time
  }
  return replay;
}

std::optional<Liveness> restart_seen(Probes samples, const LivenessProbe& probe, double from_s) {
  double timings_long_enough = 0;
  double restarts = 0;
  double total_ms = 0;
  for (int timing = 0; timing < kTimings; ++timing) {
    const Replay seen =
        replay(samples, probe, samples.front().at_ms + 1000 * probe.period_s * timing / kTimings);
    if (seen.probes >= probe.failures) ++timings_long_enough;
    if (seen.restart_at_ms) ++restarts;
    total_ms += seen.restart_at_ms.value_or(0);
  }
  if (restarts == 0) return std::nullopt;
  return Liveness{Restart::yes, total_ms / restarts / 1000 - from_s,
                  restarts / timings_long_enough};
}

// Enough failed in a row, or all of several did. Only the kubelet's period outlasted the round.
bool ended_failing(Probes samples, const LivenessProbe& probe) {
  return samples.size() > 1 &&
         std::ranges::all_of(samples.last(std::min<std::size_t>(probe.failures, samples.size())),
                             [&](const Sample& sample) { return would_fail(sample, probe); });
}

// So many failed, or nearly did, that they could soon line up.
bool is_borderline(Probes samples, const LivenessProbe& probe) {
  const auto near = std::ranges::count_if(samples, [&](const Sample& sample) {
    return sample.failed() || sample.latency_ms > kNearTimeout * 1000 * probe.timeout_s;
  });
  const double chance = static_cast<double>(near) / static_cast<double>(samples.size());
  double expected_probes = 0;  // until N consecutive failures
  for (int n = 1; n <= probe.failures; ++n) expected_probes += std::pow(chance, -n);
  return expected_probes * probe.period_s < kLongestForecastS;
}

Liveness judge_round(Probes samples, const LivenessProbe& probe, double from_s) {
  if (samples.empty()) return {};
  if (const auto restart = restart_seen(samples, probe, from_s)) return *restart;
  if (ended_failing(samples, probe)) return {Restart::if_sustained};
  return {is_borderline(samples, probe) ? Restart::borderline : Restart::no};
}

// Beyond the planned rounds there are too few probes to replay, but they can rule out a clear pass.
bool timed_out_elsewhere(const Run& run, const LivenessProbe& probe) {
  const double timeout_ms = 1000 * probe.timeout_s;
  const auto timed_out = [&](const Figures& retest) {
    if (retest.fresh.sent == 0) return retest.health.max_ms > timeout_ms;
    return retest.fresh.failed >= std::min<std::uint64_t>(retest.fresh.sent, probe.failures);
  };
  return run.wait_after_ms > timeout_ms || std::ranges::any_of(run.retests, timed_out);
}

}  // namespace

Liveness judge_liveness(const Run& run, const LivenessProbe& probe) {
  for (const Figures* round : every_round(run)) {
    // A container that has ended needs no probe. A frozen one was probed until it would have been.
    if (round->recovery == Recovery::gone)
      return {Restart::yes, round->down_at_ms().value_or(1000 * round->duration_s) / 1000, 1};
    if (round->recovery == Recovery::frozen)
      return {Restart::yes, round->frozen_at_s + probe.time_to_restart_s() - probe.period_s / 2, 1};
  }
  Liveness worst;
  double from_s = 0;
  for (const Figures& round : run.rounds) {
    const Liveness liveness =
        judge_round(samples_between(run.fresh, from_s, from_s + round.duration_s), probe, from_s);
    if (liveness.restart > worst.restart) worst = liveness;
    from_s += round.duration_s;
  }
  if (worst.restart == Restart::no && timed_out_elsewhere(run, probe)) return {Restart::borderline};
  return worst;
}

}  // namespace looplab::loadtests
