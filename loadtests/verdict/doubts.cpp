#include "loadtests/verdict/doubts.h"

#include <algorithm>

#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

using enum Doubt::Kind;

Doubt counting(Doubt::Kind kind, std::uint64_t amount, std::uint64_t out_of = 0,
               std::string detail = {}) {
  return {kind, static_cast<double>(amount), static_cast<double>(out_of), std::move(detail)};
}

bool is_too_many(std::uint64_t bad, std::uint64_t all) {
  return static_cast<double>(bad) > (1 - kLeastGoodShare) * static_cast<double>(all) + 1e-9;
}

std::optional<Doubt> too_many_failed(const LoadFigures& load) {
  // Format 1 counted a redirect as ok, and has it among the failures all the same.
  std::uint64_t bad = 0;
  for (const auto& [cause, count] : load.failures) bad += count;
  bad = std::max(bad, load.failed);
  const bool has_counts = load.seconds > 0;  // a minimal result file has only the rate
  if (!has_counts || !is_too_many(bad, load.ok + load.failed)) return std::nullopt;
  const auto commonest = std::ranges::max_element(load.failures, {}, &Counts::value_type::second);
  return counting(load_failed, bad, load.ok + load.failed,
                  commonest == load.failures.end() ? "" : commonest->first);
}

std::optional<Doubt> doubt_about(const LoadFigures& load) {
  const std::uint64_t sent = load.ok + load.failed;
  if (!load.refused_as.empty()) return Doubt{load_refused, 0, 0, load.refused_as};
  if (2 * load.renewing_seconds > load.seconds)
    return Doubt{waited_for_token, load.renewing_seconds};
  const std::uint64_t hung = load.failed_as(kNeverAnswered);
  if (hung > 0 && hung <= load.connections)
    return counting(connections_hung, hung, load.connections);
  if (auto doubt = too_many_failed(load)) return doubt;
  if (is_too_many(load.sent_again, sent)) return counting(sent_again, load.sent_again);
  const std::uint64_t accepted = load.accepted_before_start;
  if (load.rate == 0 && accepted > 0 && accepted < load.connections)
    return counting(no_room, accepted, load.connections);
  for (const auto& [route, bad] : load.failed_by_route) {
    if (is_too_many(bad, sent / load.failed_by_route.size()))
      return counting(route_failed, bad, 0, route);
  }
  if (load.late_p99_ms > kOwnPauseMs && load.rate > 0) return Doubt{load_late, load.late_p99_ms};
  if (load.ok_per_s == 0) return Doubt{no_answer};
  // wrk never says which requests are still out, so these are the only signs of any that hung.
  if (load.wrk && (load.silent_seconds > load.seconds / 2 || load.ok < load.in_flight_at_end))
    return Doubt{wrk_went_silent, static_cast<double>(load.ok), load.silent_seconds};
  return std::nullopt;
}

}  // namespace

std::optional<Doubt> doubt_about_load(const Run& run) {
  if (!run.has_load()) return std::nullopt;
  std::optional<Doubt> doubt;
  for (const Figures& round : run.rounds) {
    if (!doubt) doubt = doubt_about(round.load);
  }
  if (!doubt) doubt = doubt_about(run.load);
  // A pair is too short to judge by shares. But one whose load did no work tested nothing.
  for (const Figures& pair : run.retests) {
    if (!doubt && !run.is_blamed && pair.load.ok == 0) doubt = too_many_failed(pair.load);
  }
  if (doubt) doubt->run = run.name;
  return doubt;
}

std::optional<Doubt> doubt_about_probes(const Run& run, double budget_ms) {
  if (!run.doubt_about_check.empty()) return Doubt{wrong_check, 0, 0, run.doubt_about_check};
  const auto is_redirect = [](const Sample& sample) {
    return sample.status / 100 == 3 && sample.status != 304;
  };
  if (!run.is_idle() && std::ranges::any_of(run.health.samples, is_redirect))
    return Doubt{check_redirects};
  if (was_rate_limited(run)) return Doubt{rate_limited};
  if (prober_ran_short(run)) return Doubt{out_of_descriptors};
  if (prober_fell_behind(run, budget_ms)) return Doubt{prober_late, run.health.late_max_ms};
  return std::nullopt;
}

std::vector<Doubt> doubts_about_steps(const Result& result) {
  std::vector<Doubt> doubts;
  for (const FirstRequest& first : result.first_requests) {
    if (!first.problem.empty())
      doubts.push_back({bad_first_reply, 0, 0, first.problem, first.route});
  }
  for (const Run& run : result.runs) {
    if (std::ranges::count(every_round(run), Recovery::still_unwell, &Figures::recovery) > 0)
      doubts.push_back({.kind = not_recovered, .run = run.name});
  }
  if (doubts.empty() && !result.stopped_early.empty())
    doubts.push_back({stopped_early, 0, 0, result.stopped_early});
  return doubts;
}

bool was_only_overloaded(const LoadFigures& load) {
  const std::uint64_t waited = load.failed_as(kNotSent) + load.failed_as(kNeverAnswered);
  return waited > 0 && !is_too_many(load.failed - waited, load.ok + load.failed);
}

std::optional<Doubt> why_rate_is_unsafe(const Figures& round, double budget_ms) {
  if (round.health.p99_ms > budget_ms || round.failed_probes() > 0) return Doubt{harmed};
  const LoadFigures& load = round.load;
  const double least_in_flight = load.rate * load.latencies.percentile_ms(0) / 1000;
  if (least_in_flight > kLeastGoodShare * static_cast<double>(load.connections))
    return Doubt{too_few_connections};
  if (auto doubt = doubt_about(load)) return doubt;
  if (load.ok_per_s < kLeastGoodShare * load.rate) return Doubt{not_kept_up, load.ok_per_s};
  return std::nullopt;
}

}  // namespace looplab::loadtests
