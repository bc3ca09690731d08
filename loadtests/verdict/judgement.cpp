#include "loadtests/verdict/judgement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

constexpr double kNoticeablyLateMs = 5;

std::string commonest_failure(const LoadFigures& load) {
  std::map<std::string, std::uint64_t> causes{{"socket errors", load.failed}};
  for (const auto& [status, count] : load.statuses) {
    if (is_success(std::atoi(status.c_str()))) continue;
    causes["status " + status] = count;
    causes["socket errors"] -= count;
  }
  return std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.second; })
      ->first;
}

std::optional<std::string> why_load_is_invalid(const LoadFigures& load) {
  const bool has_counts = load.seconds > 0;  // a minimal result file has only the rate
  if (has_counts && load.failed > load.ok) {
    return fmt::format("{} of {} load requests failed, mostly with {}", load.failed,
                       load.failed + load.ok, commonest_failure(load));
  }
  if (load.ok_per_s == 0) return "the load got no answer; if the route is just slow, raise -d";
  if (load.silent_seconds > load.seconds / 2) {
    return fmt::format("the load got no answer for the last {:.1f} s of {:.1f} s",
                       load.silent_seconds, load.seconds);
  }
  return std::nullopt;
}

double failed_share(const ProbeFigures& probe) {
  return probe.sent == 0 ? 0 : static_cast<double>(probe.failed) / static_cast<double>(probe.sent);
}

std::string describe_failures(const ProbeFigures& probe, std::string_view kind) {
  const auto unanswered = std::ranges::count(probe.samples, 0, &Sample::status);
  const auto refused = std::ranges::find_if(
      probe.samples, [](const Sample& sample) { return sample.failed() && sample.status != 0; });
  std::vector<std::string> causes;
  if (unanswered > 0) causes.push_back(fmt::format("{} got no answer", unanswered));
  if (refused != probe.samples.end()) causes.push_back(fmt::format("status {}", refused->status));
  return fmt::format("{} of {} {} probes failed ({})", probe.failed, probe.sent, kind,
                     fmt::join(causes, "; "));
}

}  // namespace

std::optional<std::string> why_invalid(const Run& run) {
  if (run.is_idle()) {
    if (failed_share(run.health) <= 0.5) return std::nullopt;
    return "with no load at all, " + describe_failures(run.health, "health");
  }
  for (const Figures& round : run.rounds) {
    if (auto reason = why_load_is_invalid(round.load)) return reason;
  }
  return why_load_is_invalid(run.load);
}

bool has_invalid_run(const Result& result) {
  return std::ranges::any_of(result.runs,
                             [](const Run& run) { return why_invalid(run).has_value(); });
}

std::optional<std::string> why_over_budget(const Run& run, double max_p99_ms) {
  if (run.health.p99_ms > max_p99_ms) {
    return fmt::format("health p99 is {}, over the budget of {:g} ms", format_ms(run.health.p99_ms),
                       max_p99_ms);
  }
  if (run.health.failed > 0) return describe_failures(run.health, "health");
  if (run.fresh.failed > 0) return describe_failures(run.fresh, "fresh-connection");
  // Too few for a percentile, so these are held only to what an orchestrator would allow.
  if (run.fresh.max_ms > std::max(max_p99_ms, kKubernetesTimeoutMs)) {
    return fmt::format("a probe on a fresh connection took {}", format_ms(run.fresh.max_ms));
  }
  return std::nullopt;
}

bool was_mostly_unanswered(const Run& run) {
  return run.load.ok + run.load.failed < run.load.in_flight_at_end;
}

std::vector<std::string> cautions(const Run& run) {
  std::vector<std::string> notes;
  const ProbeFigures& health = run.health;
  if (health.failed > 0) notes.push_back(describe_failures(health, "health"));
  if (!health.samples.empty()) {
    const std::vector<double> late = sorted_values(health.samples, &Sample::late_ms);
    const double late_p99 = percentile(late, 99);
    // Lateness matters only where it could account for a good part of a figure shown.
    if ((late_p99 > kNoticeablyLateMs && late_p99 > health.p99_ms / 4) ||
        (late.back() > 4 * kNoticeablyLateMs && late.back() > health.max_ms / 4)) {
      notes.push_back(fmt::format(
          "the measuring side fell behind, and sent probes up to {} late; that is in the figures",
          format_ms(late.back())));
    }
  }
  if (health.on_new_connections * 10 > health.sent) {
    notes.push_back(
        fmt::format("the server closes connections or has too few, so {} of {} health probes also "
                    "waited to be accepted",
                    health.on_new_connections, health.sent));
  }
  if (run.is_idle() && run.fresh.sent > 0 && health.p50_ms > 2 * run.fresh.p50_ms + 50) {
    notes.emplace_back(
        "the health check cannot keep up with 100 probes a second, so the figures include a queue "
        "of the probe's own making");
  }
  const auto is_redirect = [](const Sample& sample) { return sample.status / 100 == 3; };
  if (run.is_idle() && std::ranges::any_of(health.samples, is_redirect)) {
    notes.emplace_back("the health URL answers with a redirect, which was not followed");
  }
  if (run.load.ok > 0 && was_mostly_unanswered(run)) {
    notes.push_back(
        fmt::format("only {} load requests were answered while {} were left waiting, which is too "
                    "few to pass a gate; raise -d or lower -c",
                    run.load.ok + run.load.failed, run.load.in_flight_at_end));
  }
  std::uint64_t redirects = 0;
  for (const auto& [status, count] : run.load.statuses) {
    if (status.starts_with('3')) redirects += count;
  }
  if (redirects * 2 > run.load.ok) notes.emplace_back("most replies were redirects, not followed");
  return notes;
}

std::vector<const Run*> ranked_by_harm(const Result& result) {
  std::vector<const Run*> ranked;
  for (const Run& run : result.runs) {
    if (!run.is_idle()) ranked.push_back(&run);
  }
  // Failures outrank slowness once there are enough of them to be the p99.
  std::ranges::stable_sort(ranked, std::greater{}, [](const Run* run) {
    return std::pair{std::floor(100 * failed_share(run->health)), run->health.p99_ms};
  });
  return ranked;
}

}  // namespace looplab::loadtests
