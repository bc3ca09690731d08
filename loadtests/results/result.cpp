#include "loadtests/results/result.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace looplab::loadtests {
namespace {

void merge(ProbeFigures& total, ProbeFigures& round, double offset_ms) {
  for (Sample sample : std::exchange(round.samples, {})) {
    sample.at_ms += offset_ms;
    total.samples.push_back(sample);
  }
  total = summarise(std::move(total.samples), total.on_new_connections + round.on_new_connections);
}

void merge(LoadFigures& total, const LoadFigures& round) {
  total.ok += round.ok;
  total.failed += round.failed;
  total.in_flight_at_end += round.in_flight_at_end;
  total.seconds += round.seconds;
  total.silent_seconds += round.silent_seconds;
  if (total.seconds > 0) total.ok_per_s = static_cast<double>(total.ok) / total.seconds;
  for (const auto& [status, count] : round.statuses) total.statuses[status] += count;
  // wrk's percentiles cannot be pooled, so these are those of its worst round.
  total.wrk = {
      std::max(total.wrk.p50_ms, round.wrk.p50_ms), std::max(total.wrk.p99_ms, round.wrk.p99_ms),
      std::max(total.wrk.max_ms, round.wrk.max_ms), total.wrk.left_out + round.wrk.left_out};
}

}  // namespace

void Run::add_round(Figures round, double round_ms) {
  const double offset_ms = round_ms * static_cast<double>(rounds.size());
  merge(load, round.load);
  merge(health, round.health, offset_ms);
  merge(fresh, round.fresh, offset_ms);
  merge(ready, round.ready, offset_ms);
  rounds.push_back(std::move(round));
}

void Result::add_round(const std::string& name, const std::string& url, Figures round,
                       double round_ms) {
  auto run = std::ranges::find(runs, name, &Run::name);
  if (run == runs.end()) run = runs.insert(run, Run{{}, name, url});
  run->add_round(std::move(round), round_ms);
}

const Run* Result::find(std::string_view name) const {
  const auto run = std::ranges::find(runs, name, &Run::name);
  return run == runs.end() ? nullptr : &*run;
}

ProbeFigures summarise(std::vector<Sample> samples, std::uint64_t on_new_connections) {
  if (samples.empty()) return {};
  const std::vector<double> latencies = sorted_values(samples, &Sample::latency_ms);
  ProbeFigures figures{.sent = samples.size(),
                       .on_new_connections = on_new_connections,
                       .p50_ms = percentile(latencies, 50),
                       .p99_ms = percentile(latencies, 99),
                       .max_ms = latencies.back()};
  for (const Sample& sample : samples) {
    if (sample.failed()) ++figures.failed;
    if (sample.latency_ms > kKubernetesTimeoutMs) ++figures.slower_than_1s;
  }
  figures.samples = std::move(samples);
  return figures;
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

bool has_enough_samples(const ProbeFigures& probe, int percent) {
  return probe.sent * (100 - percent) >= 100;
}

}  // namespace looplab::loadtests
