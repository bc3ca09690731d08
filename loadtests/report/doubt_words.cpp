#include "loadtests/report/doubt_words.h"

#include <fmt/ranges.h>

#include <set>

#include "loadtests/report/blocker_words.h"
#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

struct Explanation {
  std::string what;
  std::string advice;
};

std::string advice_for_failures(const std::string& cause) {
  if (cause == kNotSent) return "lower --rate, or raise -c";
  if (cause == kNeverAnswered) return "lower the load, or raise --patience";
  if (cause == "status 429") return "lift the server's rate limit for this test";
  if (cause == name_of(Failure::local)) return "lower -c or --rate, or raise ulimit -n";
  if (cause == kGraphqlErrors) return "check its query and its token, and see the server's log";
  const bool may_be_sign_in = cause.starts_with("status 3") || cause == "status 401" ||
                              cause == "status 403" || cause == kUnexpectedBody;
  return may_be_sign_in ? "check that its token lasts the whole run, or that --token-from renews it"
                        : "see the server's log, or name the good statuses with --expect-status";
}

Explanation explain_failures(const Doubt& doubt) {
  const std::string count = format_count(doubt.amount) + " of " + format_count(doubt.out_of);
  if (doubt.detail.empty()) return {count + " requests failed"};
  return {fmt::format("{:.0f}% of its load failed ({}, mostly: {})",
                      100 * doubt.amount / doubt.out_of, count, doubt.detail),
          advice_for_failures(doubt.detail)};
}

Explanation explain(const Doubt& doubt) {
  const std::string count = format_count(doubt.amount);
  const std::string all = format_count(doubt.out_of);
  const std::string ms = format_ms(doubt.amount);
  switch (doubt.kind) {
    using enum Doubt::Kind;
    case no_load:
      return {"no load was measured"};
    case load_unseen:
      return {"health p99 was " + ms +
              " and no probe failed, but looplab only probed, and did not see the load"};
    case stopped_early:
      return {"the measurement stopped early, as " + doubt.detail};
    case bad_first_reply:
      return {"no load was sent, because of the first request: " + doubt.detail};
    case not_recovered:
      return {"the server did not recover afterwards",
              "if it is only slow, lower the load or raise --patience"};
    case wrong_check:
      return {doubt.detail};
    case check_redirects:
      return {"the health check began to redirect, as to a sign-in page", "exempt it from that"};
    case rate_limited:
      return {"the server's rate limiter refused the probes (429), even at a lower rate",
              "exempt the health check from it"};
    case out_of_descriptors:
      return {"looplab ran out of descriptors or ports", "raise ulimit -n"};
    case prober_late:
      return {"looplab itself fell behind, and sent probes up to " + ms + " late",
              "measure again on a quieter machine"};
    case connections_hung:
      return {count + " of " + all + " connections never came back with a reply",
              "if it is only slow, " + advice_for_failures(kNeverAnswered)};
    case load_failed:
      return explain_failures(doubt);
    case load_refused:
      return {"its load was stopped early, as it got nothing but " + doubt.detail,
              advice_for_failures(doubt.detail)};
    case waited_for_token:
      return {fmt::format("its load spent {:.1f} s waiting for --token-from", doubt.amount),
              "raise -d"};
    case sent_again:
      return {
          "the server closed the connection on " + count + " requests, which had to be sent again",
          "see its log"};
    case no_room:
      return {"the server had room for only " + count + " of " + all + " connections", "lower -c"};
    case route_failed:
      return {count + " of the requests to " + doubt.detail + " failed",
              "load it alone to see why"};
    case load_late:
      return {"looplab sent its load up to " + ms + " late", "lower --rate"};
    case no_answer:
      return {"its load got no answer", "if it is only slow, raise -d"};
    case wrk_went_silent:
      return {
          fmt::format("wrk got only {}, and none in the last {:.1f} s",
                      counted(static_cast<std::uint64_t>(doubt.amount), "answer"), doubt.out_of),
          "raise -d or lower -c"};
    case mixed_wrk_outputs:
      return {"its outputs are not rounds of one test, as they differ in -c or in server"};
    case harmed:
      return {"the health check suffered"};
    case too_few_connections:
      return {"looplab itself had too few connections, so raise -c to go higher"};
    case not_kept_up:
      return {"the server kept up with only " + format_rate(doubt.amount) + " a second"};
  }
  return {};
}

std::string describe_failed_probes(const Figures& figures) {
  std::set<std::string> causes;
  for (const ProbeFigures* probe : {&figures.health, &figures.fresh}) {
    for (const auto& [cause, count] : probe->failures) causes.insert(cause);
  }
  if (figures.health.failed == 0) {
    return fmt::format("{} of {} probes on new connections failed ({})", figures.fresh.failed,
                       format_count(figures.fresh.sent), fmt::join(causes, ", "));
  }
  return fmt::format("{} of {} probes failed ({})", format_count(figures.failed_probes()),
                     format_count(figures.health.sent + figures.fresh.sent),
                     fmt::join(causes, ", "));
}

std::string describe_moment(const Outage& outage) {
  const bool is_idle = is_idle_name(outage.run);
  const std::string run = is_idle                         ? "the run with no load"
                          : outage.run == kOutsideLoadRun ? "the probing"
                                                          : "the load on " + outage.run;
  const std::string verb = outage.is_freeze ? "froze" : "died";
  switch (outage.moment) {
    using enum Outage::Moment;
    case first_request:
      return verb + " on the first request to " + outage.run;
    case before_run:
      return "was found dead at the start of " + run;
    case during_run:
      return fmt::format("{} {:.1f} s into {}", verb, outage.at_s, run);
    case end_of_run:
      return verb + " at the end of " + run;
    case after_load:
      return fmt::format("was found {} {}", outage.is_freeze ? "frozen" : "dead",
                         is_idle ? "after its load" : "as " + run + " was being tried again");
    case between_runs:
      return verb + " between two runs";
  }
  return {};
}

}  // namespace

std::string describe(const Doubt& doubt) {
  const auto [what, advice] = explain(doubt);
  return fmt::format("{}{}{}", doubt.run.empty() ? "" : "on " + doubt.run + ", ", what,
                     advice.empty() ? "" : "; " + advice);
}

std::string describe(const Outage& outage) {
  std::string text = fmt::format("the server {}{}",
                                 outage.health_url.empty() ? "" : "of " + outage.health_url + ' ',
                                 describe_moment(outage));
  if (outage.blocker) text += ", in " + describe_blocker(*outage.blocker);
  if (outage.is_freeze) text += fmt::format(", and answered no probe for {:g} s", outage.silent_s);
  if (!outage.ending.empty()) text += " (it " + outage.ending + ')';
  return outage.came_back ? text + ", and came back" : text;
}

std::string describe_harm(const Figures& figures, bool is_slow, std::optional<double> budget_ms) {
  std::string harm;
  if (is_slow) harm = "health p99 was " + format_ms(figures.health.p99_ms);
  if (is_slow && budget_ms) harm += fmt::format(", over the budget of {:g} ms", *budget_ms);
  if (figures.failed_probes() > 0)
    harm += (is_slow ? ", and " : "") + describe_failed_probes(figures);
  return harm;
}

std::string describe_unsafe_rate(const Doubt& doubt, const Figures& round, double budget_ms) {
  if (doubt.kind != Doubt::Kind::harmed) return explain(doubt).what;
  return describe_harm(round, round.health.p99_ms > budget_ms, std::nullopt);
}

}  // namespace looplab::loadtests
