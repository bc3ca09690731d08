#include "loadtests/results/result.h"

#include <algorithm>
#include <utility>

#include "loadtests/results/samples.h"

namespace looplab::loadtests {
namespace {

void merge(Counts& total, const Counts& round) {
  for (const auto& [key, count] : round) total[key] += count;
}

void merge(ProbeFigures& total, ProbeFigures& round, double offset_ms) {
  for (Sample sample : std::exchange(round.samples, {})) {
    sample.at_ms += offset_ms;
    total.samples.push_back(sample);
  }
  total.sent += round.sent;
  total.failed += round.failed;
  total.slower_than_1s += round.slower_than_1s;
  total.on_new_connections += round.on_new_connections;
  total.max_ms = std::max(total.max_ms, round.max_ms);
  total.late_max_ms = std::max(total.late_max_ms, round.late_max_ms);
  if (!total.down_at_ms && round.down_at_ms) total.down_at_ms = offset_ms + *round.down_at_ms;
  merge(total.failures, round.failures);
  total.latencies.add(std::exchange(round.latencies, {}));
  total.lateness.add(std::exchange(round.lateness, {}));
  work_out_percentiles(total);
  round.percentiles.clear();
}

void merge(LoadFigures& total, const LoadFigures& round) {
  const bool is_first = total.seconds == 0;
  total.rate = round.rate;
  total.connections = round.connections;
  total.first_byte_p50_ms = round.first_byte_p50_ms;  // only the demo has it, in its one round
  if (is_first || round.accepted_before_start < total.accepted_before_start) {
    total.accepted_before_start = round.accepted_before_start;
  }
  total.ok += round.ok;
  total.ok_bytes += round.ok_bytes;
  total.failed += round.failed;
  total.sent_again += round.sent_again;
  total.in_flight_at_end += round.in_flight_at_end;
  total.seconds += round.seconds;
  total.silent_seconds += round.silent_seconds;
  total.late_p99_ms = std::max(total.late_p99_ms, round.late_p99_ms);
  merge(total.statuses, round.statuses);
  merge(total.failures, round.failures);
  merge(total.failed_by_route, round.failed_by_route);
  total.latencies.add(round.latencies);
  total.summarise();
  if (!round.wrk) return;
  // wrk's percentiles cannot be pooled, so these are those of its worst round.
  const WrkLatency worst = total.wrk.value_or(WrkLatency{});
  total.wrk = {std::max(worst.p50_ms, round.wrk->p50_ms), std::max(worst.p99_ms, round.wrk->p99_ms),
               std::max(worst.max_ms, round.wrk->max_ms), worst.left_out + round.wrk->left_out};
}

}  // namespace

void LoadFigures::add_failure(const std::string& cause, std::uint64_t times) {
  failed += times;
  if (times > 0) failures[cause] += times;
}

std::uint64_t LoadFigures::failed_as(const std::string& cause) const {
  return failures.contains(cause) ? failures.at(cause) : 0;
}

void LoadFigures::summarise() {
  if (seconds > 0) ok_per_s = static_cast<double>(ok) / seconds;
  if (latencies.empty()) return;
  p50_ms = latencies.percentile_ms(50);
  p99_ms = latencies.percentile_ms(99);
  max_ms = latencies.percentile_ms(100);
}

double Run::planned_s() const {
  double seconds = 0;
  for (const Figures& round : rounds) seconds += round.duration_s;
  return seconds;
}

void Run::add_round(Figures round) {
  const double offset_ms = 1000 * planned_s();
  merge(load, round.load);
  merge(health, round.health, offset_ms);
  merge(fresh, round.fresh, offset_ms);
  merge(ready, round.ready, offset_ms);
  loop += round.loop;
  wait_after_ms = std::max(wait_after_ms, round.wait_after_ms);
  rounds.push_back(std::move(round));
}

void Run::add_retest(Figures round) {
  for (ProbeFigures* probe : {&round.health, &round.fresh}) {
    probe->samples = {};
    probe->percentiles = {};
  }
  retests.push_back(std::move(round));
}

Run& Result::run_named(const std::string& name) {
  const auto run = std::ranges::find(runs, name, &Run::name);
  return run == runs.end() ? runs.emplace_back(Run{{}, name}) : *run;
}

const Run* Result::find(std::string_view name) const {
  const auto run = std::ranges::find(runs, name, &Run::name);
  return run == runs.end() ? nullptr : &*run;
}

}  // namespace looplab::loadtests
