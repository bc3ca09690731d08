#include "loadtests/verdict/experiment.h"

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

bool is_clearly_more(std::uint64_t late, std::uint64_t other) {
  return static_cast<double>(late) > kClearlyWorse * static_cast<double>(other);
}

bool is_worse_at_rest(const RoundPair& pair) {
  return is_clearly_more(pair.late_at_rest, pair.late_under_load);
}

// How many more pairs, each worse under load, it takes to blame the route.
double pairs_to_go(const Experiment& experiment) {
  double evidence = 1;
  for (const RoundPair& pair : experiment.pairs) {
    if (is_worse_under_load(pair)) evidence *= 1 + kStake;
    if (is_worse_at_rest(pair)) evidence *= 1 - kStake;
  }
  const double needed = kOddsToBlame * static_cast<double>(experiment.suspects);
  return std::ceil(std::log(needed / evidence) / std::log(1 + kStake));
}

}  // namespace

double late_threshold_ms(const Result& result, const Run& run) {
  return std::max(std::min(budget_of(result), 1000 * result.liveness_probe.timeout_s),
                  kClearlyWorse * idle_run_for(result, run)->health.p50_ms);
}

bool is_late(const Sample& sample, double threshold_ms) {
  if (sample.status == 429 || sample.error == Failure::local) return false;  // the prober's doing
  return sample.failed() || sample.latency_ms - sample.late_ms > threshold_ms;
}

void count_late_probes(RoundPair& pair, const Figures& probed, double threshold_ms) {
  const auto count_from = [&](double from_s) {
    std::uint64_t late = 0;
    for (const ProbeFigures* probe : {&probed.health, &probed.fresh}) {
      for (const Sample& sample : samples_between(*probe, from_s, from_s + pair.round_s))
        late += is_late(sample, threshold_ms) ? 1 : 0;
    }
    return late;
  };
  pair.late_under_load = count_from(pair.loaded_at_s());
  pair.late_at_rest = count_from(pair.rest_at_s());
}

bool is_worse_under_load(const RoundPair& pair) {
  return is_clearly_more(pair.late_under_load, pair.late_at_rest);
}

bool is_proved(const Experiment& experiment) { return pairs_to_go(experiment) <= 0; }

Undecided take_stock(const Run& run) {
  const std::vector<RoundPair>& pairs = run.experiment->pairs;
  Undecided stock{&run, static_cast<std::size_t>(std::ranges::count_if(pairs, is_worse_under_load)),
                  static_cast<std::size_t>(std::ranges::count_if(pairs, is_worse_at_rest))};
  for (const RoundPair& pair : pairs) stock.spent_s += pair.spacing_s + pair.round_s;
  // At the pace so far, and if no further pair speaks for the route.
  stock.more_needed_s = pairs_to_go(*run.experiment) * stock.spent_s /
                        static_cast<double>(std::max<std::size_t>(stock.worse_under_load, 1));
  return stock;
}

}  // namespace looplab::loadtests
