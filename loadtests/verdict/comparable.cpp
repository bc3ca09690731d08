#include "loadtests/verdict/comparable.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "loadtests/results/result_file.h"
#include "loadtests/results/samples.h"
#include "loadtests/verdict/doubts.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/liveness.h"
#include "loadtests/verdict/stall_pattern.h"
#include "loadtests/verdict/verdict.h"

namespace looplab::loadtests {
namespace {

// Any fewer, and their median is too unsteady to judge.
constexpr std::uint64_t kFewestFreshProbes = 5;
// Any fewer, and the next measurement may well have none.
constexpr std::size_t kFewestSteadyStalls = 5;

double percent_of(std::uint64_t part, std::uint64_t whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

void add_round(ComparableRun& run, const Figures& round) {
  Metric& p99 = run.add("health p99", Unit::ms, round.health.p99_ms);
  p99.is_key = p99.is_tail = true;
  p99.too_few_samples = !has_enough_samples(round.health, 99);
  run.add("health p50", Unit::ms, round.health.p50_ms).is_key = true;
  run.add("failed probes", Unit::count, static_cast<double>(round.failed_probes())).is_key = true;
  run.machine_busy = std::max(run.machine_busy, round.machine_busy.value_or(0));
  run.probes_a_round = round.health.sent;
  if (run.is_idle) return;

  if (round.fresh.sent >= kFewestFreshProbes) run.add(kFreshMetric, Unit::ms, round.fresh.p50_ms);
  if (round.ready.sent > 0) run.add("ready p50", Unit::ms, round.ready.p50_ms);
  // Half a second says too little of throughput.
  if (run.name == kOutsideLoadRun || round.is_brief()) return;
  run.add("ok per second", Unit::per_second, round.load.ok_per_s);
  if (round.load.p50_ms) run.add("load p50", Unit::ms, round.load.p50_ms);
  run.add("failed load", Unit::percent,
          percent_of(round.load.failed, round.load.failed + round.load.ok));
}

// Before format 3, a run that was near the timeout was saved as a pass or as a failure.
std::optional<Restart> restart_of(const Result& result, const Run& run) {
  if (result.format < 3 && !run.fresh.samples.empty())
    return judge_liveness(run, result.liveness_probe).restart;
  return run.liveness ? std::optional{run.liveness->restart} : std::nullopt;
}

// Where no experiment was made, as in older files or within a generous budget, only the number of
// stalls behind the p99 can tell.
bool may_be_harmed_by_chance(const Run& run) {
  if (run.is_blamed) return false;
  if (!run.retests.empty()) return true;
  std::size_t stalls = 0;
  for (const Figures& round : run.rounds) {
    stalls += std::ranges::count_if(round.health.stalls, [&](const Stall& stall) {
      return 2 * stall.length_ms > run.health.p99_ms;
    });
  }
  return stalls > 0 && stalls < kFewestSteadyStalls;
}

std::optional<double> cpu_slowdown_of(const Run& run) {
  if (!run.cause) return std::nullopt;
  const threads::TimeSpent& time = run.loop.time;
  const double waiting_ms = time.ms_on(threads::Cause::waiting_for_cpu);
  return 1 + waiting_ms / std::max(time.total_ms() - waiting_ms, 1.0);
}

void add_metrics(ComparableRun& comparable, const Result& result, const Run& run) {
  // Each side's other figures are from its own safe rate, and so say nothing about the other's.
  if (run.safe_rate) {
    comparable.add("safe rate", Unit::per_second, run.safe_rate).is_key = true;
    return;
  }
  if (run.rounds.size() <= 1) {
    add_round(comparable, run.rounds.empty() ? run : run.rounds.front());
  } else {
    for (const Figures& round : run.rounds) add_round(comparable, round);
    // One frozen round among calm ones only widens an interval, but it shows here.
    Metric& overall = comparable.add("p99 overall", Unit::ms, run.health.p99_ms);
    overall.is_key = overall.is_tail = true;
  }
  const auto first = std::ranges::find(result.first_requests, run.name, &FirstRequest::route);
  if (first != result.first_requests.end()) {
    Metric& wait = comparable.add(kFirstUseMetric, Unit::ms, first->health.max_ms);
    wait.is_key = wait.is_tail = true;
  }
}

std::vector<std::pair<const char*, Sample>> failures_of(const Run& run) {
  std::vector<std::pair<const char*, Sample>> failures;
  for (const auto& [kind, probe] : run.probes()) {
    for (const Sample& sample : probe->samples) {
      if (sample.failed()) failures.emplace_back(kind, sample);
    }
  }
  return failures;
}

ComparableRun comparable_run(const Result& result, const Run& run) {
  const Run* idle = idle_run_for(result, run);
  const auto first = std::ranges::find(result.first_requests, run.name, &FirstRequest::route);
  ComparableRun comparable{
      .name = run.name,
      .is_idle = run.is_idle(),
      .fingerprint = run.fingerprint,
      .idle_name = idle ? idle->name : "",
      .restart = restart_of(result, run),
      .invalid = doubt_about_probes(run, budget_of(result)),
      .did_harm = harmed_figures(result, run) && !may_be_harmed_by_chance(run),
      .blocks_loop = run.is_blamed && run.cause && run.cause <= threads::Cause::blocking_call,
      .harm_may_be_chance = may_be_harmed_by_chance(run),
      .stalls_on_first_use =
          first != result.first_requests.end() && stalled_on_first_use(result, *first),
      .cpu_slowdown = cpu_slowdown_of(run),
      .blocking = run.blocking,
      .samples = run.health.samples,
      .failures = failures_of(run),
      .failed_probes = run.failed_probes(),
      .silences = count_silences(result, run),
      .was_harmed = harmed_figures(result, run) != nullptr,
      .budget_ms = result.budget_ms,
      .percentiles = run.health.percentiles,
      .curve = run.curve,
      .memory = run.memory.value_or(Memory{}),
      .p99_ms = run.health.p99_ms,
      .ok_per_s = run.load.ok_per_s,
  };
  if (!comparable.invalid && (comparable.invalid = doubt_about_load(run))) {
    comparable.was_overloaded = was_only_overloaded(run.load) && comparable.did_harm;
  }
  if (run.load.ok > 0 && !run.load.wrk && !result.settings.contains("expected body"))
    comparable.reply_bytes = run.load.ok_bytes / run.load.ok;
  double end_ms = 0;
  for (const Figures& round : run.rounds)
    comparable.round_ends_ms.push_back(end_ms += 1000 * round.duration_s);
  add_metrics(comparable, result, run);
  return comparable;
}

}  // namespace

std::string server_of(const Result& result) {
  for (const Run& run : result.runs) {
    const std::string& url = run.url.empty() ? run.health_url : run.url;
    if (url.starts_with("http")) return url.substr(0, url.find('/', sizeof "https://"));
  }
  return result.server;
}

Metric& ComparableRun::add(const char* metric, Unit unit, std::optional<double> value) {
  auto found = std::ranges::find(metrics, metric, &Metric::name);
  if (found == metrics.end()) found = metrics.insert(found, {metric, unit});
  if (value) found->rounds.push_back(*value);
  return *found;
}

const ComparableRun* Comparable::find(std::string_view name) const {
  const auto run = std::ranges::find(runs, name, &ComparableRun::name);
  return run == runs.end() ? nullptr : &*run;
}

Comparable comparable_from(const Result& result) {
  Comparable side{.server = server_of(result),
                  .date = result.measured_at,
                  .settings = result.settings,
                  .machine = result.machine};
  if (result.settings.contains(kThresholdSetting)) {
    side.is_watch = true;
    side.is_incomplete = result.has_gaps || !result.blocking.blockers;
    side.runs.push_back({.name = "watch",
                         .is_watch = true,
                         .served = result.served,
                         .timeline = result.timeline,
                         .blocking = result.blocking,
                         .round_ends_ms = {result.blocking.watched_ms}});
    return side;
  }
  const auto [period_s, timeout_s, failures] = result.liveness_probe;
  side.settings[kLivenessSetting] =
      fmt::format("{} x {:g} s with a timeout of {:g} s", failures, period_s, timeout_s);
  if (const auto doubts = doubts_about_steps(result); !doubts.empty())
    side.invalid = doubts.front();
  if (const auto outage = find_outage(result)) side.invalid = *outage;
  for (const Run& run : result.runs) side.runs.push_back(comparable_run(result, run));
  return side;
}

Comparable comparable_from_text(std::string_view text) {
  const std::string_view content = trimmed(without_byte_order_mark(text));
  if (content.empty()) throw std::runtime_error{"the file is empty"};
  if (content.starts_with('{')) return comparable_from(result_from_json(text));
  return comparable_from(parse_wrk_output(text));
}

double geometric_mean(const std::vector<double>& values) {
  constexpr double kInsteadOfZero = 1e-6;
  if (values.size() == 1) return values.front();
  double sum = 0;
  for (const double value : values) sum += std::log(std::max(value, kInsteadOfZero));
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace looplab::loadtests
