#include "loadtests/verdict/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

namespace looplab::loadtests {
namespace {

// A change counts only if it reaches both of these.
struct Threshold {
  double ratio;
  double difference;
};

// With one round the noise is unknown. Rounds show the noise within a measurement but not the
// drift between two, so even a change that they confirm must be big enough to matter.
Threshold threshold_for(Unit unit, bool confirmed_by_rounds) {
  switch (unit) {
    case Unit::ms:
      return confirmed_by_rounds ? Threshold{1.25, 2} : Threshold{2, 10};
    case Unit::per_second:
      return confirmed_by_rounds ? Threshold{1.1, 0} : Threshold{1.4, 0};
    default:
      return {2, 1};
  }
}

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// Latency and throughput vary by factors, so their statistics are taken on logarithms.
struct LogSummary {
  explicit LogSummary(std::vector<double> values) : count{static_cast<double>(values.size())} {
    constexpr double kInsteadOfZero = 1e-6;
    for (double& value : values) value = std::log(std::max(value, kInsteadOfZero));
    centre = mean(values);
    for (const double value : values) {
      if (count > 1) variance_of_centre += std::pow(value - centre, 2) / (count - 1) / count;
    }
  }

  double count;
  double centre = 0;
  double variance_of_centre = 0;
};

// Student's t for a two-sided 95% interval.
double t_quantile(double degrees_of_freedom) {
  constexpr double kFirst[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  const auto whole = static_cast<std::size_t>(std::max(degrees_of_freedom + 1e-9, 1.0));
  if (whole <= std::size(kFirst)) return kFirst[whole - 1];
  return 1.96 + 2.37 / degrees_of_freedom + 3 / std::pow(degrees_of_freedom, 2);
}

// Welch's interval, which does not assume that both sides are equally noisy.
std::pair<double, double> ratio_interval(const LogSummary& before, const LogSummary& after) {
  const double variance = before.variance_of_centre + after.variance_of_centre;
  const double spread = std::pow(before.variance_of_centre, 2) / (before.count - 1) +
                        std::pow(after.variance_of_centre, 2) / (after.count - 1);
  const double margin =
      spread > 0 ? t_quantile(variance * variance / spread) * std::sqrt(variance) : 0;
  const double change = after.centre - before.centre;
  return {std::exp(change - margin), std::exp(change + margin)};
}

bool ranges_overlap(const Metric& one, const Metric& other) {
  return std::ranges::min(one.rounds) <= std::ranges::max(other.rounds) &&
         std::ranges::min(other.rounds) <= std::ranges::max(one.rounds);
}

void compare_runs(const ComparableRun& before, const ComparableRun& after, Comparison& comparison) {
  for (const Metric& old_metric : before.metrics) {
    const auto new_metric = std::ranges::find(after.metrics, old_metric.name, &Metric::name);
    if (new_metric == after.metrics.end()) continue;
    Change change = judge(old_metric, *new_metric);
    change.run = after.name;
    if (change.unit == Unit::ms) {
      // A side that did no work, or left out its slowest replies, only looks quick.
      const ComparableRun& quicker = change.after < change.before ? after : before;
      const bool is_worse_anyway = change.verdict == Verdict::worse && after.hides_slow_replies;
      if (quicker.invalid || (quicker.hides_slow_replies && !is_worse_anyway)) {
        change.verdict = Verdict::unknown;
      }
    }
    comparison.changes.push_back(std::move(change));
  }
}

void note_differences(std::string_view kind, Facts before, Facts after, Comparison& comparison) {
  std::set<std::string> keys;
  for (const auto& [key, value] : before) keys.insert(key);
  for (const auto& [key, value] : after) keys.insert(key);
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const std::string& key : keys) {
    if (before[key] == after[key]) continue;
    comparison.notes.push_back(fmt::format("The {} differ: {} was {} and is {}", kind, key,
                                           shown(before[key]), shown(after[key])));
  }
}

void note_side(std::string_view label, const Comparable& side, const Comparable& other,
               Comparison& comparison) {
  for (const ComparableRun& run : side.runs) {
    if (std::ranges::count(other.runs, run.name, &ComparableRun::name) == 0) {
      comparison.notes.push_back(fmt::format("Only {} has the run {}", label, run.name));
    }
    if (!run.invalid) continue;
    comparison.notes.push_back(
        fmt::format("In {}, {} is invalid: {}", label, run.name, *run.invalid));
  }
  for (const std::string& note : side.notes) {
    comparison.notes.push_back(fmt::format("In {}, {}", label, note));
  }
}

}  // namespace

Change judge(const Metric& before, const Metric& after) {
  Change change{.metric = after.name,
                .unit = after.unit,
                .before = mean(before.rounds),
                .after = mean(after.rounds),
                .too_few_samples = before.too_few_samples || after.too_few_samples};
  const bool is_scale = change.unit == Unit::ms || change.unit == Unit::per_second;
  if (is_scale && before.rounds.size() > 1 && after.rounds.size() > 1) {
    const LogSummary old_logs{before.rounds};
    const LogSummary new_logs{after.rounds};
    change.before = std::exp(old_logs.centre);
    change.after = std::exp(new_logs.centre);
    change.interval = ratio_interval(old_logs, new_logs);
  }

  const bool confirmed =
      change.interval && (change.interval->first > 1 || change.interval->second < 1);
  if (is_scale && !confirmed && ranges_overlap(before, after)) return change;
  const Threshold threshold = threshold_for(change.unit, confirmed);
  const auto [low, high] = std::minmax(change.before, change.after);
  if (high > low && high >= low * threshold.ratio && high - low >= threshold.difference) {
    const bool more_is_better = change.unit == Unit::per_second;
    change.verdict =
        (change.after > change.before) == more_is_better ? Verdict::better : Verdict::worse;
  }
  return change;
}

Comparison compare(Comparable before, Comparable after) {
  if (before.is_plain_wrk != after.is_plain_wrk) {
    throw std::runtime_error{
        "one file is a result and the other wrk output, and they measure different things; "
        "give two of a kind"};
  }
  Comparison comparison;
  // Two lone outputs of wrk are meant to be compared, whatever their URLs.
  if (before.is_plain_wrk && before.runs.size() == 1 && after.runs.size() == 1) {
    before.settings["path"] = before.runs[0].name;
    after.settings["path"] = before.runs[0].name = after.runs[0].name;
  }
  for (const ComparableRun& run : before.runs) {
    const auto match = std::ranges::find(after.runs, run.name, &ComparableRun::name);
    if (match == after.runs.end()) continue;
    compare_runs(run, *match, comparison);
    if (run.name != kIdleRun) comparison.is_conclusive = true;
  }
  const auto is_invalid = [](const ComparableRun& run) { return run.invalid.has_value(); };
  if (after.is_incomplete || std::ranges::any_of(after.runs, is_invalid)) {
    comparison.is_conclusive = false;
  }

  note_differences("settings", before.settings, after.settings, comparison);
  note_differences("machines", before.machine, after.machine, comparison);
  note_side("BEFORE", before, after, comparison);
  note_side("AFTER", after, before, comparison);
  comparison.before = std::move(before);
  comparison.after = std::move(after);
  return comparison;
}

std::size_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(changes, verdict, &Change::verdict);
}

}  // namespace looplab::loadtests
