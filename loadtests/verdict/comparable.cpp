#include "loadtests/verdict/comparable.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/wrk_output.h"
#include "loadtests/verdict/judgement.h"

namespace looplab::loadtests {
namespace {

// Any fewer, and their median is too unsteady to judge.
constexpr std::uint64_t kFewestFreshProbes = 5;

// Adds one round's value to the metric of that name.
Metric& add(ComparableRun& run, const char* name, Unit unit, double value) {
  auto metric = std::ranges::find(run.metrics, name, &Metric::name);
  if (metric == run.metrics.end()) metric = run.metrics.insert(metric, {name, unit});
  metric->rounds.push_back(value);
  return *metric;
}

double percent_of(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

void add_round(ComparableRun& run, const Figures& round) {
  add(run, "health p50", Unit::ms, round.health.p50_ms);
  add(run, "health p99", Unit::ms, round.health.p99_ms).too_few_samples =
      !has_enough_samples(round.health, 99);
  if (round.fresh.sent >= kFewestFreshProbes) add(run, "fresh p50", Unit::ms, round.fresh.p50_ms);
  if (round.ready.sent > 0) add(run, "ready p50", Unit::ms, round.ready.p50_ms);
  add(run, "failed probes", Unit::count, static_cast<double>(round.failed_probes()));
  if (run.name == kIdleRun) return;
  const auto failed = static_cast<double>(round.load.failed);
  add(run, "ok per second", Unit::per_second, round.load.ok_per_s);
  add(run, "failed load", Unit::percent,
      percent_of(failed, failed + static_cast<double>(round.load.ok)));
}

// Points evenly spaced on an axis where 90%, 99% and 99.9% are equally far apart.
std::vector<std::pair<double, double>> percentile_curve(const std::vector<Sample>& samples) {
  const std::vector<double> latencies = sorted_values(samples, &Sample::latency_ms);
  std::vector<std::pair<double, double>> curve;
  for (int step = 1; std::pow(10, step / 20.0) <= static_cast<double>(samples.size()); ++step) {
    const double percent = 100 - 100 / std::pow(10, step / 20.0);
    curve.emplace_back(percent, percentile(latencies, percent));
  }
  return curve;
}

void add_round(ComparableRun& run, const WrkOutput& wrk) {
  add(run, "latency mean", Unit::ms, wrk.mean_ms);
  if (wrk.percentiles_ms.contains(50)) add(run, "latency p50", Unit::ms, wrk.percentiles_ms.at(50));
  if (wrk.percentiles_ms.contains(99)) {
    run.p99_ms = wrk.percentiles_ms.at(99);
    add(run, "latency p99", Unit::ms, run.p99_ms).too_few_samples = wrk.requests < 100;
  }
  // wrk's Requests/sec counts a quick 503 as throughput.
  run.ok_per_s = wrk.requests_per_s * std::max(0.0, 1 - wrk.bad_statuses / wrk.requests);
  const double failed =
      percent_of(wrk.bad_statuses + wrk.socket_errors, wrk.requests + wrk.socket_errors);
  add(run, "ok per second", Unit::per_second, run.ok_per_s);
  add(run, "failed load", Unit::percent, failed);
  add(run, "timeouts", Unit::count, wrk.timeouts);
  if (failed > 50) run.invalid = fmt::format("{:.0f}% of the requests failed", failed);
  if (wrk.timeouts > 0) run.hides_slow_replies = true;
  run.percentiles_ms.assign(wrk.percentiles_ms.begin(), wrk.percentiles_ms.end());
}

// Outputs for the same path are rounds of one run.
Comparable comparable_from(const std::vector<WrkOutput>& outputs) {
  Comparable side{.is_plain_wrk = true};
  for (const WrkOutput& wrk : outputs) {
    const std::string name = wrk.path.empty() ? "wrk" : wrk.path;
    auto run = std::ranges::find(side.runs, name, &ComparableRun::name);
    if (run == side.runs.end()) run = side.runs.insert(run, {name});
    add_round(*run, wrk);
    const Facts settings = {
        {"duration", wrk.duration}, {"threads", wrk.threads}, {"connections", wrk.connections}};
    if (side.settings.empty()) side.settings = settings;
    if (side.settings != settings)
      side.notes.push_back(name + ": its outputs differ in -d, -t or -c");
    if (wrk.timeouts == 0) continue;
    side.notes.push_back(fmt::format(
        "{}: {} timeouts were left out of wrk's latency figures, so the real tail is worse", name,
        wrk.timeouts));
  }
  return side;
}

}  // namespace

Comparable comparable_from(const Result& result) {
  Comparable side{.settings = result.settings, .machine = result.machine};
  side.is_incomplete = !result.stopped_early.empty();
  if (side.is_incomplete) side.notes.push_back("the runs stopped early: " + result.stopped_early);
  for (const Run& run : result.runs) {
    ComparableRun& comparable = side.runs.emplace_back(ComparableRun{
        .name = run.name,
        .invalid = why_invalid(run),
        .samples = run.health.samples,
        .percentiles_ms = percentile_curve(run.health.samples),
        .p99_ms = run.health.p99_ms,
        .ok_per_s = run.load.ok_per_s,
    });
    if (run.rounds.size() > 1) {
      for (const Figures& round : run.rounds) add_round(comparable, round);
      // One frozen round among calm ones only widens an interval, but it shows here.
      add(comparable, "p99 overall", Unit::ms, run.health.p99_ms);
    } else {
      add_round(comparable, run);
    }
    for (const std::string& caution : cautions(run))
      side.notes.push_back(run.name + ": " + caution);
  }
  return side;
}

Comparable comparable_from_text(std::string_view text) {
  const std::string_view content = trimmed(without_byte_order_mark(text));
  if (content.empty()) throw std::runtime_error{"the file is empty"};
  if (content.starts_with('{')) return comparable_from(result_from_json(text));
  return comparable_from(parse_wrk_output(text));
}

}  // namespace looplab::loadtests
