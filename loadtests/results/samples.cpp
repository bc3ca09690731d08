#include "loadtests/results/samples.h"

#include <algorithm>
#include <cmath>

namespace looplab::loadtests {
namespace {

std::string cause_of_failure(const Sample& sample) {
  if (sample.status != 0) return "status " + std::to_string(sample.status);
  return sample.error == Failure::none ? "no answer" : std::string{name_of(sample.error)};
}

// Of the first unbroken stretch of failures in which connections were refused for long enough.
std::optional<double> down_at_ms(std::span<const Sample> samples) {
  double failing_since_ms = INFINITY;
  double refused_since_ms = INFINITY;
  for (const Sample& sample : samples) {
    if (!sample.failed()) {
      failing_since_ms = refused_since_ms = INFINITY;
      continue;
    }
    failing_since_ms = std::min(failing_since_ms, sample.at_ms + sample.latency_ms);
    if (sample.error != Failure::cannot_connect) continue;
    refused_since_ms = std::min(refused_since_ms, sample.at_ms);
    if (sample.at_ms - refused_since_ms >= to_ms(kShortestOutage)) return failing_since_ms;
  }
  return std::nullopt;
}

// Points evenly spaced on an axis where 90%, 99% and 99.9% are equally far apart.
Percentiles percentile_curve(std::uint64_t count, const auto& at) {
  Percentiles curve;
  for (int step = 1; std::pow(10, step / 10.0) <= static_cast<double>(count); ++step) {
    const double percent = std::round(1000 * (100 - 100 / std::pow(10, step / 10.0))) / 1000;
    curve.emplace_back(percent, at(percent));
  }
  return curve;
}

double sent_at_ms(const Sample& sample) { return sample.at_ms + sample.late_ms; }
double answered_at_ms(const Sample& sample) { return sample.at_ms + sample.latency_ms; }

std::vector<double> answer_times_ms(std::span<const Sample> samples) {
  std::vector<double> times;
  for (const Sample& sample : samples) times.push_back(answered_at_ms(sample));
  std::ranges::sort(times);
  return times;
}

// The most of these sorted times that lie within `window` of each other.
std::size_t largest_burst(const std::vector<double>& times, double window) {
  std::ptrdiff_t largest = 0;
  for (auto first = times.begin(); first != times.end(); ++first)
    largest = std::max(largest, std::upper_bound(first, times.end(), *first + window) - first);
  return largest;
}

// Exact while there is every sample, and to four digits once they have been thinned.
auto percentiles_of(const ProbeFigures& probe, double Sample::*field, const LatencyCounts& counts) {
  const bool is_whole = probe.samples.size() == probe.sent;
  return [&counts, sorted = is_whole ? sorted_values(probe.samples, field)
                                     : std::vector<double>{}](double percent) {
    return sorted.empty() ? counts.percentile_ms(percent) : percentile(sorted, percent);
  };
}

}  // namespace

void count_samples(ProbeFigures& probe, std::span<const Sample> samples) {
  if (!probe.down_at_ms) probe.down_at_ms = down_at_ms(samples);
  for (const Sample& sample : samples) {
    ++probe.sent;
    probe.latencies.add(from_ms(sample.latency_ms));
    probe.lateness.add(from_ms(sample.late_ms));
    probe.max_ms = std::max(probe.max_ms, sample.latency_ms);
    probe.late_max_ms = std::max(probe.late_max_ms, sample.late_ms);
    if (sample.latency_ms > 1000) ++probe.slower_than_1s;
    if (!sample.failed()) continue;
    ++probe.failed;
    ++probe.failures[cause_of_failure(sample)];
  }
}

void work_out_percentiles(ProbeFigures& probe) {
  const auto exact_or_rounded = percentiles_of(probe, &Sample::latency_ms, probe.latencies);
  const auto latency_at = [&](double percent) {
    return std::min(exact_or_rounded(percent), probe.max_ms);
  };
  probe.p50_ms = latency_at(50);
  probe.p99_ms = latency_at(99);
  probe.percentiles = percentile_curve(probe.sent, latency_at);
  probe.late_p99_ms = percentiles_of(probe, &Sample::late_ms, probe.lateness)(99);
}

ProbeFigures summarise(std::vector<Sample> samples) {
  ProbeFigures probe{.samples = std::move(samples)};
  count_samples(probe, probe.samples);
  work_out_percentiles(probe);
  return probe;
}

void keep_worst_of_each(std::vector<Sample>& samples, std::size_t stretch) {
  std::vector<Sample> kept;
  for (std::span<const Sample> rest = samples; !rest.empty();) {
    const std::span<const Sample> part = rest.first(std::min(stretch, rest.size()));
    kept.push_back(std::ranges::max(part, {}, [](const Sample& sample) {
      return std::tuple{sample.failed(), sample.status >= 300, sample.latency_ms};
    }));
    rest = rest.subspan(part.size());
  }
  samples = std::move(kept);
}

std::vector<Stall> find_stalls(std::span<const Sample> samples) {
  std::vector<Sample> by_sending{samples.begin(), samples.end()};
  std::ranges::sort(by_sending, {}, sent_at_ms);
  const std::vector<double> answers_ms = answer_times_ms(samples);

  std::vector<Stall> stalls;
  for (std::size_t i = 0; i < answers_ms.size(); ++i) {
    // With i answers in, a probe has been waiting ever since one more than that was sent.
    const double began = std::max(sent_at_ms(by_sending[i]), i == 0 ? 0 : answers_ms[i - 1]);
    const double length = answers_ms[i] - began;
    if (length < kShortestStallMs) continue;
    // What piled up is answered in a burst, though a loop may first block on something else.
    const std::span<const Sample> piled_up{
        std::ranges::lower_bound(by_sending, began, {}, sent_at_ms),
        std::ranges::upper_bound(by_sending, answers_ms[i], {}, sent_at_ms)};
    const double window = length / 10;
    // Probes that the prober gave up on end together too.
    const auto was_given_up_later = [&](const Sample& sample) {
      return sample.error == Failure::timed_out && answered_at_ms(sample) > answers_ms[i] + window;
    };
    std::vector<Sample> answered;
    std::ranges::remove_copy_if(piled_up, std::back_inserter(answered), was_given_up_later);
    if (3 * largest_burst(answer_times_ms(answered), window) >= piled_up.size()) {
      stalls.push_back({std::round(began), std::round(length)});
    }
  }
  return stalls;
}

void thin_samples(Result& result) {
  std::vector<ProbeFigures*> probes;
  for (Run& run : result.runs) probes.insert(probes.end(), {&run.health, &run.fresh, &run.ready});
  for (FirstRequest& first : result.first_requests) probes.push_back(&first.health);
  std::size_t total = 0;
  for (const ProbeFigures* probe : probes) total += probe->samples.size();
  if (total <= kMostSamplesKept) return;
  for (ProbeFigures* probe : probes)
    keep_worst_of_each(probe->samples, total / kMostSamplesKept + 1);
}

double percentile(std::span<const double> sorted, double percent) {
  const double rank = std::ceil(percent * static_cast<double>(sorted.size()) / 100);
  return sorted[std::clamp<std::size_t>(static_cast<std::size_t>(rank), 1, sorted.size()) - 1];
}

std::vector<double> sorted_values(std::span<const Sample> samples, double Sample::*field) {
  std::vector<double> values;
  for (const Sample& sample : samples) values.push_back(sample.*field);
  std::ranges::sort(values);
  return values;
}

std::span<const Sample> samples_between(const ProbeFigures& probe, double from_s, double to_s) {
  const auto first_from = [&](double seconds) {
    return std::ranges::lower_bound(probe.samples, 1000 * seconds, {}, &Sample::at_ms);
  };
  return {first_from(from_s), first_from(to_s)};
}

bool has_enough_samples(const ProbeFigures& probe, int percent) {
  return probe.sent * (100 - percent) >= 100;
}

}  // namespace looplab::loadtests
