#include "loadtests/verdict/change.h"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace looplab::loadtests {
namespace {

// A change counts only if it reaches both of these.
struct Threshold {
  double ratio;
  double difference;
};

// With one round the noise is unknown. Rounds show the noise within a measurement but not the
// drift between two, so even a change that they confirm must be big enough to matter.
Threshold threshold_for(const Metric& metric, bool confirmed_by_rounds) {
  switch (metric.unit) {
    case Unit::ms:
      if (confirmed_by_rounds) return {1.25, metric.is_tail ? 5.0 : 2.0};
      return {2, metric.is_tail ? 25.0 : 10.0};
    case Unit::per_second:
      return confirmed_by_rounds ? Threshold{1.1, 0} : Threshold{1.4, 0};
    case Unit::percent:
      return {2, 1};
    default:
      return {2, 3};
  }
}

bool reaches(Threshold threshold, double one, double other) {
  const auto [low, high] = std::minmax(one, other);
  return high > low && high >= low * threshold.ratio && high - low >= threshold.difference;
}

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

// Latency and throughput vary by factors, so their statistics are taken on logarithms.
struct LogSummary {
  explicit LogSummary(const std::vector<double>& values)
      : count{static_cast<double>(values.size())}, centre{std::log(geometric_mean(values))} {
    for (const double value : values) {
      variance_of_centre +=
          std::pow(std::log(std::max(value, 1e-6)) - centre, 2) / (count - 1) / count;
    }
  }

  double count;
  double centre;
  double variance_of_centre = 0;
};

// Welch's interval, which does not assume that both sides are equally noisy.
std::pair<double, double> ratio_interval(const LogSummary& before, const LogSummary& after) {
  const double variance = before.variance_of_centre + after.variance_of_centre;
  const double spread = std::pow(before.variance_of_centre, 2) / (before.count - 1) +
                        std::pow(after.variance_of_centre, 2) / (after.count - 1);
  const double t =
      spread > 0 ? quantile(boost::math::students_t{variance * variance / spread}, 0.975) : 0;
  const double change = after.centre - before.centre;
  return {std::exp(change - t * std::sqrt(variance)), std::exp(change + t * std::sqrt(variance))};
}

bool ranges_overlap(const Metric& one, const Metric& other) {
  return std::ranges::min(one.rounds) <= std::ranges::max(other.rounds) &&
         std::ranges::min(other.rounds) <= std::ranges::max(one.rounds);
}

}  // namespace

Change judge_change(const Metric& before, const Metric& after, Drift drift) {
  const bool is_scale = after.unit == Unit::ms || after.unit == Unit::per_second;
  const auto centre = [is_scale](const Metric& metric) -> std::optional<double> {
    if (metric.rounds.empty()) return std::nullopt;
    return is_scale ? geometric_mean(metric.rounds) : mean(metric.rounds);
  };
  Change change{.metric = after.name,
                .unit = after.unit,
                .is_key = after.is_key,
                .before = centre(before),
                .after = centre(after),
                .too_few_samples = before.too_few_samples || after.too_few_samples};
  if (!change.before || !change.after) {
    change.direction = Direction::unknown;
    return change;
  }
  if (is_scale && before.rounds.size() > 1 && after.rounds.size() > 1) {
    change.interval = ratio_interval(LogSummary{before.rounds}, LogSummary{after.rounds});
  }
  const bool confirmed =
      change.interval && (change.interval->first > 1 || change.interval->second < 1);
  if (is_scale && !confirmed && ranges_overlap(before, after)) return change;

  const Threshold usual = threshold_for(after, confirmed);
  if (!reaches(usual, *change.before, *change.after)) return change;
  const Threshold beyond_drift{usual.ratio * drift.ratio,
                               usual.difference + (after.unit == Unit::ms ? drift.ms : 0)};
  const bool is_better = (change.after > change.before) == (change.unit == Unit::per_second);
  const bool is_of_load = !change.is_key || change.unit == Unit::per_second;
  const bool is_explained = (drift.is_of_busy_machine && is_scale && is_of_load) ||
                            !reaches(beyond_drift, *change.before, *change.after);
  change.direction = is_explained ? Direction::not_proved
                     : is_better  ? Direction::better
                                  : Direction::worse;
  return change;
}

}  // namespace looplab::loadtests
