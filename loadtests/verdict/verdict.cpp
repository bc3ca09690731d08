#include "loadtests/verdict/verdict.h"

#include <algorithm>
#include <set>

#include "common/text.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/doubts.h"
#include "loadtests/verdict/findings.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/liveness.h"

namespace looplab::loadtests {
namespace {

// Everything that speaks for or against the server, weightiest first within each kind.
struct Evidence {
  std::optional<std::string> outage;
  std::vector<std::string> harms;
  std::vector<std::string> doubts;
  std::optional<std::string> culprit;
  bool breaks_budget = false;
};

void gather_harms(const Result& result, Evidence& evidence) {
  const double threshold_ms = harm_threshold_ms(result);
  std::vector<const Run*> unblamed;
  for (const Run* run : ranked_by_harm(result)) {
    const Blame blame = blame_of(result, *run);
    const bool is_falling_behind =
        run->liveness && run->liveness->restart != Restart::no && run->failed_probes() == 0;
    if (is_culprit(blame)) {
      evidence.harms.push_back(describe_blamed_route(result, *run, blame));
      if (!evidence.culprit) evidence.culprit = run->name;
    } else if (blame == Blame::not_shown || is_harmed(*run, threshold_ms)) {
      unblamed.push_back(run);
    } else if (is_falling_behind) {
      evidence.harms.push_back(
          fmt::format("under the load on {}, the server was falling behind.", run->name));
    }
    if (blame == Blame::first_use || is_falling_behind || is_harmed(*run, threshold_ms))
      evidence.breaks_budget = true;
  }
  for (const Run& run : result.runs) {
    if (!run.is_idle()) continue;
    if (is_harmed(run, threshold_ms)) evidence.breaks_budget = true;
    if (is_harmed(run, threshold_ms) || find_background_stalls(result, run) ||
        (!run.retests.empty() && is_harmed(run.retests.back(), threshold_ms)))
      unblamed.push_back(&run);
  }
  std::set<std::string> checks_explained;
  for (const Run* run : unblamed) {
    if (checks_explained.insert(run->health_url).second)
      evidence.harms.push_back(describe_unblamed_harm(result, *run));
  }
}

void gather_doubts(const Result& result, Evidence& evidence) {
  std::vector<std::string>& doubts = evidence.doubts;
  for (const FirstRequest& first : result.first_requests) {
    if (first.problem.empty()) continue;
    doubts.push_back(fmt::format("no load was sent, because of the first request to {}: {}.",
                                 first.route, first.problem));
  }
  std::set<std::string> told;
  for (const Run& run : result.runs) {
    const std::optional<std::string> probes = doubt_about_probes(run, harm_threshold_ms(result));
    if (probes && told.insert(*probes).second) doubts.push_back(*probes + '.');
    // A route that is shown to block is no less so for having had more load than it could take.
    const bool is_beside_the_point =
        run.has_load() && was_only_overloaded(run.load) && is_culprit(blame_of(result, run));
    if (const auto load = doubt_about_load(run); load && !is_beside_the_point) {
      doubts.push_back(fmt::format("on {}, {}.", run.name, *load));
    }
    if (run.safe_rate == 0 && !is_culprit(blame_of(result, run)))
      doubts.push_back(describe_safe_rate(run));
    if (run.is_idle() && 2 * run.health.failed > run.health.sent && !was_rate_limited(run)) {
      doubts.push_back(describe_unblamed_harm(result, run));
    }
    const auto is_unwell = [](const Figures* round) {
      return round->recovery == Recovery::still_unwell;
    };
    if (std::ranges::any_of(every_round(run), is_unwell)) {
      doubts.push_back(
          fmt::format("the server did not recover from the load on {}; if it is only slow, "
                      "lower the load or raise --patience.",
                      run.name));
    }
  }
  if (doubts.empty() && !evidence.outage && !result.stopped_early.empty()) {
    doubts.push_back(fmt::format("the measurement stopped early, as {}.", result.stopped_early));
  }
}

std::vector<std::string> describe_culprits_it_survived(const Result& result) {
  const auto was_survived = [](const Figures* round) {
    return round->recovery == Recovery::recovered && !round->health.down_at_ms;
  };
  std::vector<std::string> harms;
  for (const Run* run : ranked_by_harm(result)) {
    const Blame blame = blame_of(result, *run);
    if (is_culprit(blame) && std::ranges::all_of(every_round(*run), was_survived))
      harms.push_back(describe_blamed_route(result, *run, blame));
  }
  return harms;
}

const Run& slowest_run(const Result& result) {
  return *std::ranges::max(ranked_by_harm(result), {},
                           [](const Run* run) { return run->health.p99_ms; });
}

// For a measurement in which the server lived, did no harm, and left no doubt.
void conclude_calm(const Result& result, Verdict& verdict) {
  const Run& slowest = slowest_run(result);
  const std::string p99 = format_ms(slowest.health.p99_ms);
  if (!slowest.has_load()) {
    const std::string seen = fmt::format(
        "health p99 was {} and no probe failed, but looplab only "
        "probed, and did not see the load.",
        p99);
    return conclude(verdict, result.budget_ms ? Outcome::unproven : Outcome::measured, seen);
  }
  if (!result.budget_ms) {
    return conclude(
        verdict, Outcome::measured,
        fmt::format("no route harmed the health check. Its p99 was at most {} under {}.", p99,
                    describe_load(result)));
  }
  conclude(verdict, Outcome::pass,
           fmt::format("health p99 was at most {}, within {:g} ms, and no probe failed, under {}.",
                       p99, *result.budget_ms, describe_load(result)));
}

void add_findings_on_routes(const Result& result, Verdict& verdict) {
  // A crash may come well after the load that caused it, so it leaves no route cleared.
  const bool has_died = describe_outage(result).has_value();
  for (const Run* run : ranked_by_harm(result)) {
    const bool did_not_end_well = std::ranges::any_of(every_round(*run), [](const Figures* round) {
      return round->recovery > Recovery::recovered || round->health.down_at_ms;
    });
    if (run->safe_rate && (!has_died || did_not_end_well))
      verdict.findings.push_back(describe_safe_rate(*run));
    if (!run->liveness) continue;
    const bool is_in_doubt =
        has_died || doubt_about_load(*run) || doubt_about_probes(*run, harm_threshold_ms(result));
    const bool is_excused = run->failed_probes() > 0 && !is_harmed(*run, harm_threshold_ms(result));
    if (run->liveness->restart == Restart::no ? is_in_doubt || did_not_end_well : is_excused)
      continue;
    const bool is_cleared = !run->retests.empty() && blame_of(result, *run) == Blame::not_shown;
    if (is_cleared && run->liveness->restart == Restart::if_sustained) continue;
    verdict.findings.push_back(fmt::format("{}: {}", run->name, describe_liveness(*run)));
  }
}

}  // namespace

Verdict judge(const Result& result) {
  Evidence evidence{.outage = describe_outage(result)};
  gather_harms(result, evidence);
  gather_doubts(result, evidence);
  // What a dead server did to its probes and its load is no news.
  if (evidence.outage) evidence = {evidence.outage, describe_culprits_it_survived(result)};

  Verdict verdict{.culprit = evidence.culprit, .notes = notes_on(result)};
  std::string reason;
  if (evidence.outage) {
    conclude(verdict, Outcome::fail, reason = *evidence.outage);
  } else if (result.budget_ms && evidence.breaks_budget) {
    conclude(verdict, Outcome::fail, reason = evidence.harms.at(0));
  } else if (!evidence.doubts.empty()) {
    conclude(verdict, Outcome::unproven, reason = evidence.doubts.front());
  } else if (ranked_by_harm(result).empty()) {
    conclude(verdict, Outcome::unproven, "no load was measured.");
  } else if (evidence.harms.empty()) {
    conclude_calm(result, verdict);
  } else {
    // With a budget, the rounds together kept it, and so one of them alone cannot break it.
    conclude(verdict, result.budget_ms ? Outcome::unproven : Outcome::measured,
             reason = evidence.harms.front());
  }

  std::set<std::string> told{reason};
  for (const std::vector<std::string>* sentences : {&evidence.harms, &evidence.doubts}) {
    for (const std::string& sentence : *sentences) {
      if (told.insert(sentence).second) verdict.findings.push_back(capitalised(sentence));
    }
  }
  add_findings_on_routes(result, verdict);
  return verdict;
}

void conclude(Verdict& verdict, Outcome outcome, std::string_view reason) {
  verdict.outcome = outcome;
  const char* word = outcome == Outcome::pass   ? "PASS"
                     : outcome == Outcome::fail ? "FAIL"
                                                : "UNPROVEN";
  verdict.headline =
      outcome == Outcome::measured ? capitalised(reason) : fmt::format("{}: {}", word, reason);
}

}  // namespace looplab::loadtests
