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
  if (load.failures.empty()) return "errors";
  return std::ranges::max_element(load.failures, {}, [](const auto& cause) { return cause.second; })
      ->first;
}

std::optional<std::string> why_load_is_invalid(const LoadFigures& load) {
  const bool has_counts = load.seconds > 0;  // a minimal result file has only the rate
  if (has_counts && load.failed > load.ok) {
    return fmt::format("{} of {} load requests failed, mostly: {}", load.failed,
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
  Counts counts;
  for (const Sample& sample : probe.samples) {
    if (!sample.failed()) continue;
    ++counts[sample.status != 0              ? fmt::format("status {}", sample.status)
             : sample.error != Failure::none ? std::string{name_of(sample.error)}
                                             : "no answer"];
  }
  std::vector<std::string> causes;
  for (const auto& [cause, count] : counts) causes.push_back(cause);
  return fmt::format("{} of {} {} probes failed ({})", probe.failed, probe.sent, kind,
                     fmt::join(causes, "; "));
}

}  // namespace

std::optional<std::string> why_invalid(const Run& run) {
  if (run.is_idle()) {
    if (failed_share(run.health) <= 0.5) return std::nullopt;
    return "with no load at all, " + describe_failures(run.health, "health");
  }
  if (!run.has_load()) return std::nullopt;
  for (const Figures& round : run.rounds) {
    if (auto reason = why_load_is_invalid(round.load)) return reason;
  }
  return why_load_is_invalid(run.load);
}

bool has_invalid_run(const Result& result) {
  return std::ranges::any_of(result.runs,
                             [](const Run& run) { return why_invalid(run).has_value(); });
}

std::optional<std::string> why_over_budget(const Figures& run, double max_p99_ms) {
  if (run.health.p99_ms > max_p99_ms) {
    return fmt::format("health p99 is {}, over the budget of {:g} ms", format_ms(run.health.p99_ms),
                       max_p99_ms);
  }
  if (run.health.failed > 0) return describe_failures(run.health, "health");
  if (run.fresh.failed > 0) return describe_failures(run.fresh, "fresh-connection");
  return std::nullopt;
}

std::optional<std::string> why_rate_is_unsafe(const Figures& figures, double max_p99_ms) {
  if (auto reason = why_over_budget(figures, max_p99_ms)) return reason;
  const LoadFigures& load = figures.load;
  if (load.late_p99_ms > 20) return "looplab could not send that fast";
  if (20 * load.failed > load.ok + load.failed) {
    return fmt::format("{} of {} requests failed, mostly: {}", load.failed, load.ok + load.failed,
                       commonest_failure(load));
  }
  if (load.ok_per_s < 0.95 * load.rate) {
    return fmt::format("the server kept up with only {} a second", format_rate(load.ok_per_s));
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
  if (run.load.ok > 0 && was_mostly_unanswered(run)) {
    notes.push_back(
        fmt::format("only {} load requests were answered while {} were left waiting, which is too "
                    "few to pass a gate; raise -d or lower -c",
                    run.load.ok + run.load.failed, run.load.in_flight_at_end));
  }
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
