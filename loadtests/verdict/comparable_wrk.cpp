// Saved output of plain wrk, as one side of a comparison.

#include <algorithm>
#include <cmath>

#include "loadtests/verdict/comparable.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

// Fewer than this, left out, move a p99 no further than to the 99.1th percentile.
constexpr double kShareThatMovesTheTail = 0.001;

// wrk counts a reply that ends by a close as a read error, so one for each reply may be no fault.
bool may_end_by_close(const WrkOutput& wrk) {
  return wrk.read_errors > 0 && std::abs(wrk.read_errors - wrk.requests) <= 0.05 * wrk.requests;
}

std::optional<double> percentile_of(const WrkOutput& wrk, double percent) {
  const double ms = wrk.percentiles_ms.at(percent);
  return ms > 0 ? std::optional{ms} : std::nullopt;  // as with pipelining, where wrk cannot tell
}

void add_latencies(ComparableRun& run, const WrkOutput& wrk) {
  if (wrk.percentiles_ms.contains(99)) {
    Metric& p99 = run.add("latency p99", Unit::ms, percentile_of(wrk, 99));
    p99.is_key = true;
    p99.too_few_samples = wrk.requests < 100;
  }
  if (wrk.percentiles_ms.contains(50))
    run.add("latency p50", Unit::ms, percentile_of(wrk, 50)).is_key = true;
  run.add("latency mean", Unit::ms, wrk.mean_ms).is_key = true;
}

void add_round(ComparableRun& run, const WrkOutput& wrk) {
  add_latencies(run, wrk);
  // wrk's Requests/sec counts a quick 503 as throughput.
  run.add("ok per second", Unit::per_second,
          wrk.requests_per_s * (1 - wrk.bad_statuses / wrk.requests));

  const double lost = wrk.other_socket_errors + (may_end_by_close(wrk) ? 0 : wrk.read_errors);
  const double failed = wrk.bad_statuses + lost;
  const double percent = 100 * failed / (wrk.requests + lost);
  const bool has_failed = percent > 100 * (1 - kLeastGoodShare);
  const bool is_unknown = may_end_by_close(wrk) && !has_failed;
  run.add("failed load", Unit::percent, is_unknown ? std::nullopt : std::optional{percent});
  run.add("timeouts", Unit::percent, 100 * wrk.timeouts / wrk.requests);
  if (has_failed)
    run.invalid = {Doubt::Kind::load_failed, failed, wrk.requests + lost, "", run.name};
  run.may_end_by_close |= may_end_by_close(wrk);
  if (wrk.timeouts > kShareThatMovesTheTail * wrk.requests) run.replies_left_out += wrk.timeouts;
}

// The same means over the rounds as the table has.
void add_chart_figures(ComparableRun& run, const std::vector<const WrkOutput*>& rounds) {
  std::map<double, std::vector<double>> by_percent;
  for (const WrkOutput* wrk : rounds) {
    for (const auto& [percent, ms] : wrk->percentiles_ms) {
      if (ms > 0) by_percent[percent].push_back(ms);
    }
  }
  for (const auto& [percent, values] : by_percent)
    run.percentiles.emplace_back(percent, geometric_mean(values));
  if (by_percent.contains(99)) run.p99_ms = geometric_mean(by_percent.at(99));
  run.ok_per_s =
      geometric_mean(std::ranges::find(run.metrics, "ok per second", &Metric::name)->rounds);
}

}  // namespace

// Outputs for the same path are rounds of one run.
Comparable comparable_from(const std::vector<WrkOutput>& outputs) {
  const auto settings_of = [](const WrkOutput& wrk) {
    return Facts{
        {"duration", wrk.duration}, {"threads", wrk.threads}, {"connections", wrk.connections}};
  };
  Comparable side{.server = outputs.front().origin,
                  .is_plain_wrk = true,
                  .settings = settings_of(outputs.front())};
  std::map<std::string, std::vector<const WrkOutput*>> rounds;
  for (const WrkOutput& wrk : outputs) {
    const std::string name = wrk.path.empty() ? "wrk" : wrk.path;
    auto run = std::ranges::find(side.runs, name, &ComparableRun::name);
    if (run == side.runs.end()) run = side.runs.insert(run, {name});
    add_round(*run, wrk);
    rounds[name].push_back(&wrk);
    const WrkOutput& first = *rounds[name].front();
    if (wrk.connections != first.connections || wrk.origin != first.origin)
      run->invalid = Doubt{.kind = Doubt::Kind::mixed_wrk_outputs, .run = name};
    run->settings_differ |= side.settings != settings_of(wrk);
  }
  for (ComparableRun& run : side.runs) add_chart_figures(run, rounds.at(run.name));
  return side;
}

}  // namespace looplab::loadtests
