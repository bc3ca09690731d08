#include "loadtests/measure/blame_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/experiment.h"
#include "loadtests/verdict/harm.h"

// How long and heavy the rounds are, and how far apart, decides only how soon a culprit is found.

namespace looplab::loadtests {
namespace {

constexpr double kShortestRoundS = 0.25;
constexpr double kFewestProbesARound = 3;
constexpr double kAmpleHarm = 4;  // times the wait that makes a probe late

// How far into a planned round the first late probe came, if one did.
std::optional<double> onset_of_harm_s(const Run& run, double late_ms) {
  for (const ProbeFigures* probe : {&run.health, &run.fresh}) {
    for (const Sample& sample : probe->samples) {
      if (is_late(sample, late_ms))
        return std::fmod(sample.at_ms / 1000, run.rounds.front().duration_s);
    }
  }
  return std::nullopt;
}

// Waits grow with what is in flight. So fewer requests may do ample harm, and they drain sooner.
std::uint64_t connections_to_start_with(const Run& run, double late_ms) {
  const double share = run.load.rate > 0 ? 1 : kAmpleHarm * late_ms / run.health.p50_ms;
  return static_cast<std::uint64_t>(
      std::ceil(std::min(share, 1.0) * static_cast<double>(run.load.connections)));
}

// What is sent as a load ends takes this long to come back, and a rest should not begin before.
double time_to_drain_s(const LoadFigures& load, std::span<const Sample> probes) {
  double longest_ms = load.max_ms.value_or(0);
  for (const Sample& sample : probes) longest_ms = std::max(longest_ms, sample.latency_ms);
  return longest_ms / 1000;
}

}  // namespace

bool is_suspect(const Result& result, const Run& run) {
  return run.has_load() && harmed_figures(result, run) &&
         onset_of_harm_s(run, late_threshold_ms(result, run));
}

void test_blame(Run& run, Experiment experiment, Steps& steps, const Plan& plan, std::mt19937& coin,
                const Progress& progress) {
  const double late_ms = experiment.late_ms;
  double round_s = *onset_of_harm_s(run, late_ms) +
                   std::max(kShortestRoundS, kFewestProbesARound / steps.probe_rate());
  std::uint64_t connections = connections_to_start_with(run, late_ms);
  double drain_s = time_to_drain_s(run.load, run.health.samples) *
                   static_cast<double>(connections) / static_cast<double>(run.load.connections);
  run.experiment = std::move(experiment);
  for (double spent_s = 0; spent_s < to_seconds(plan.blame_time) && !run.is_blamed;) {
    round_s = std::min(round_s, to_seconds(plan.probing.duration));
    RoundPair pair{connections, round_s, round_s + drain_s, std::bernoulli_distribution{}(coin)};
    Figures probed = steps.load_and_rest(run.load.rate, pair);
    count_late_probes(pair, probed, late_ms);
    drain_s = time_to_drain_s(probed.load, samples_between(probed.health, pair.loaded_at_s(),
                                                           pair.loaded_at_s() + round_s));
    run.add_retest(std::move(probed));
    run.experiment->pairs.push_back(pair);
    progress(fmt::format("  late probes: {} with it, {} without", pair.late_under_load,
                         pair.late_at_rest));
    run.is_blamed = is_proved(*run.experiment);

    if (run.retests.back().ended_badly()) return;
    if (is_worse_under_load(pair)) continue;
    spent_s += 2 * round_s;
    if (connections < run.load.connections) {
      connections = std::min(2 * connections, run.load.connections);
      drain_s *= 2;
    } else if (pair.late_under_load == 0) {
      round_s *= 2;  // the harm may take longer to come
    }
  }
}

}  // namespace looplab::loadtests
