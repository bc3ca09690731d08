#include "loadtests/verdict/doubts.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "loadtests/results/wording.h"
#include "loadtests/verdict/harm.h"

namespace looplab::loadtests {
namespace {

constexpr double kLeastGoodShare = 0.95;
constexpr double kGeneratorLateMs = 50;

std::uint64_t total_of(const Counts& counts) {
  std::uint64_t total = 0;
  for (const auto& [key, count] : counts) total += count;
  return total;
}

bool is_too_many(std::uint64_t bad, std::uint64_t all) {
  return static_cast<double>(bad) > (1 - kLeastGoodShare) * static_cast<double>(all) + 1e-9;
}

std::string advice_for(const std::string& cause) {
  if (cause == kNotSent) return "lower --rate, or raise -c";
  if (cause == kNeverAnswered) return "lower the load, or raise --patience";
  if (cause == "status 429") return "lift the server's rate limit for this test";
  if (cause == name_of(Failure::local)) return "lower -c or --rate, or raise ulimit -n";
  const bool may_be_sign_in = cause.starts_with("status 3") || cause == "status 401" ||
                              cause == "status 403" || cause == kUnexpectedBody;
  return may_be_sign_in ? "check that its token lasts the whole run"
                        : "see the server's log, or name the good statuses with --expect-status";
}

std::optional<std::string> too_many_failed(const LoadFigures& load) {
  // Format 1 counted a redirect as ok, and has it among the failures all the same.
  const std::uint64_t bad = std::max(load.failed, total_of(load.failures));
  const std::uint64_t all = load.ok + load.failed;
  const bool has_counts = load.seconds > 0;  // a minimal result file has only the rate
  if (!has_counts || !is_too_many(bad, all)) return std::nullopt;
  const auto commonest = std::ranges::max_element(load.failures, {}, &Counts::value_type::second);
  const std::string cause = commonest == load.failures.end() ? "errors" : commonest->first;
  return fmt::format("{:.0f}% of its load failed ({} of {}, mostly: {}); {}",
                     100 * static_cast<double>(bad) / static_cast<double>(all), format_count(bad),
                     format_count(all), cause, advice_for(cause));
}

std::optional<std::string> doubt_about(const LoadFigures& load, std::size_t routes) {
  const std::uint64_t hung = load.failed_as(kNeverAnswered);
  if (hung > 0 && hung <= load.connections) {
    return fmt::format("{} of {} connections never came back with a reply; if it is only slow, {}",
                       hung, load.connections, advice_for(kNeverAnswered));
  }
  if (auto doubt = too_many_failed(load)) return doubt;
  if (is_too_many(load.sent_again, load.ok + load.failed)) {
    return fmt::format(
        "the server closed the connection on {} requests, which had to be sent again; "
        "see its log",
        format_count(load.sent_again));
  }
  if (load.rate == 0 && load.accepted_before_start > 0 &&
      load.accepted_before_start < load.connections) {
    return fmt::format("the server had room for only {} of {} connections; lower -c",
                       load.accepted_before_start, load.connections);
  }
  for (const auto& [route, bad] : load.failed_by_route) {
    if (!is_too_many(bad, (load.ok + load.failed) / routes)) continue;
    return fmt::format("{} of the requests to {} failed; load it alone to see why",
                       format_count(bad), route);
  }
  if (load.late_p99_ms > kGeneratorLateMs && load.rate > 0) {
    return fmt::format("looplab sent its load up to {} late; lower --rate",
                       format_ms(load.late_p99_ms));
  }
  if (load.ok_per_s == 0) return "its load got no answer; if it is only slow, raise -d";
  // wrk never says which requests are still out, so these are the only signs of any that hung.
  if (load.wrk && (load.silent_seconds > load.seconds / 2 || load.ok < load.in_flight_at_end)) {
    return fmt::format("wrk got only {}, and none in the last {:.1f} s; raise -d or lower -c",
                       counted(load.ok, "answer"), load.silent_seconds);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> doubt_about_load(const Run& run) {
  if (!run.has_load()) return std::nullopt;
  const std::size_t routes = std::max<std::size_t>(run.load.failed_by_route.size(), 1);
  for (const Figures* round : every_round(run)) {
    if (auto doubt = doubt_about(round->load, routes)) return doubt;
  }
  return doubt_about(run.load, routes);
}

std::optional<std::string> doubt_about_probes(const Run& run, double threshold_ms) {
  if (!run.doubt_about_check.empty()) return run.doubt_about_check;
  const auto is_redirect = [](const Sample& sample) {
    return sample.status / 100 == 3 && sample.status != 304;
  };
  if (!run.is_idle() && std::ranges::any_of(run.health.samples, is_redirect))
    return "the health check began to redirect, as to a sign-in page; exempt it from that";
  if (was_rate_limited(run)) {
    return "the server's rate limiter refused the probes (429), even at a lower rate; exempt the "
           "health check from it";
  }
  if (prober_ran_short(run)) return "looplab ran out of descriptors or ports; raise ulimit -n";
  if (prober_fell_behind(run, threshold_ms)) {
    return fmt::format(
        "looplab itself fell behind, and sent probes up to {} late; measure again on "
        "a quieter machine",
        format_ms(run.health.late_max_ms));
  }
  return std::nullopt;
}

bool was_only_overloaded(const LoadFigures& load) {
  const std::uint64_t waited = load.failed_as(kNotSent) + load.failed_as(kNeverAnswered);
  return waited > 0 && !is_too_many(load.failed - waited, load.ok + load.failed);
}

std::optional<std::string> why_rate_is_unsafe(const Figures& round, double budget_ms) {
  if (round.health.p99_ms > budget_ms) return "health p99 was " + format_ms(round.health.p99_ms);
  if (round.failed_probes() > 0) return describe_failed_probes(round);
  const LoadFigures& load = round.load;
  if (load.rate * load.latencies.percentile_ms(0) / 1000 >
      0.9 * static_cast<double>(load.connections)) {
    return "looplab itself had too few connections, so raise -c to go higher";
  }
  const std::size_t routes = std::max<std::size_t>(round.load.failed_by_route.size(), 1);
  if (const auto doubt = doubt_about(round.load, routes)) return doubt->substr(0, doubt->find(';'));
  if (round.load.ok_per_s < kLeastGoodShare * round.load.rate) {
    return fmt::format("the server kept up with only {} a second",
                       format_rate(round.load.ok_per_s));
  }
  return std::nullopt;
}

std::string describe_failed_probes(const Figures& figures) {
  std::set<std::string> causes;
  for (const ProbeFigures* probe : {&figures.health, &figures.fresh}) {
    for (const auto& [cause, count] : probe->failures) causes.insert(cause);
  }
  if (figures.health.failed == 0) {
    return fmt::format("{} of {} probes on new connections failed ({})", figures.fresh.failed,
                       figures.fresh.sent, fmt::join(causes, ", "));
  }
  return fmt::format("{} of {} probes failed ({})", format_count(figures.failed_probes()),
                     format_count(figures.health.sent + figures.fresh.sent),
                     fmt::join(causes, ", "));
}

}  // namespace looplab::loadtests
