#include "loadtests/verdict/verdict.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "loadtests/verdict/doubts.h"
#include "loadtests/verdict/experiment.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/stall_pattern.h"

namespace looplab::loadtests {
namespace {

using Findings = std::vector<Finding>;

void append(Findings& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); }

bool ended_well(const Run& run) {
  return std::ranges::none_of(every_round(run), &Figures::ended_badly);
}

std::optional<Outage> outage_in(const Result& result, const Figures& round, const Blocking& seen) {
  if (!round.down_at_ms() && round.recovery < Recovery::frozen) return std::nullopt;
  Outage outage{.moment = Outage::Moment::during_run, .ending = result.server_ending};
  if (round.down_at_ms()) {
    outage.at_s = *round.down_at_ms() / 1000;
    outage.came_back = round.recovery == Recovery::recovered;
  } else if (round.recovery == Recovery::frozen) {
    outage.is_freeze = true;
    outage.at_s = round.frozen_at_s;
    outage.silent_s = result.liveness_probe.time_to_restart_s();
    outage.loop = round.loop;
    if (seen.blockers && !seen.blockers->empty()) outage.blocker = seen.blockers->front();
  }
  const bool was_always_refused =
      round.health.failed == round.health.sent && round.health.failures.size() == 1;
  if (round.down_at_ms() && was_always_refused) outage.moment = Outage::Moment::before_run;
  if (!round.down_at_ms() && (!outage.is_freeze || outage.at_s >= round.duration_s))
    outage.moment = Outage::Moment::end_of_run;
  return outage;
}

// Blamed routes first, then harm at rest, since no route can have caused that, and then the rest.
Findings find_harms(const Result& result, bool had_outage) {
  std::vector<const Run*> runs = ranked_by_harm(result);
  for (const Run& run : result.runs) {
    if (run.is_idle()) runs.insert(runs.begin(), &run);
  }
  std::ranges::stable_sort(runs, std::greater{}, &Run::is_blamed);

  Findings harms;
  std::set<std::string> checks_described;
  for (const Run* run : runs) {
    const Figures* figures = harmed_figures(result, *run);
    if (!figures && ended_well(*run) && stalled_after_load(result, *run))
      harms.emplace_back(StallAfterLoad{run});
    if (!figures && is_falling_behind(*run, result.liveness_probe))
      harms.emplace_back(FallingBehind{run});
    if (!figures || (had_outage && !ended_well(*run))) continue;
    Harm harm{run, figures, figures->health.p99_ms > budget_of(result)};
    if (!run->is_blamed && checks_described.insert(run->health_url).second)
      harm.stalls = find_stall_pattern(result, harm);
    harms.emplace_back(harm);
    if (run->experiment && !run->is_blamed && !run->experiment->pairs.empty())
      harms.emplace_back(take_stock(*run));
  }
  for (const FirstRequest& first : result.first_requests) {
    if (stalled_on_first_use(result, first)) harms.emplace_back(FirstUseStall{&first});
  }
  return harms;
}

std::vector<Doubt> find_doubts(const Result& result) {
  std::vector<Doubt> doubts;
  const auto add = [&](const std::optional<Doubt>& doubt) {
    if (doubt && std::ranges::count(doubts, *doubt) == 0) doubts.push_back(*doubt);
  };
  for (const Run& run : result.runs) {
    add(doubt_about_probes(run, budget_of(result)));
    // A route that is shown to do harm is no less so for having had more load than it could take.
    if (!(run.is_blamed && was_only_overloaded(run.load))) add(doubt_about_load(run));
  }
  std::ranges::for_each(doubts_about_steps(result), add);
  if (doubts.empty() && ranked_by_harm(result).empty()) add(Doubt{Doubt::Kind::no_load});
  return doubts;
}

// An outage may come well after the load that caused it, so it leaves no route cleared.
Findings find_forecasts(const Result& result, bool had_outage) {
  Findings forecasts;
  for (const Run* run : ranked_by_harm(result)) {
    if (run->safe_rate && !(had_outage && ended_well(*run))) forecasts.emplace_back(SafeRate{run});
    if (!run->liveness) continue;
    const bool is_cleared = !had_outage && ended_well(*run) && !doubt_about_load(*run) &&
                            !doubt_about_probes(*run, budget_of(result)) &&
                            !is_falling_behind(*run, result.liveness_probe);
    if (run->liveness->restart != Restart::no || (is_cleared && !is_folded(result, *run)))
      forecasts.emplace_back(RestartForecast{run});
  }
  return forecasts;
}

// At a rate, as many are in flight as are sent during one reply's wait.
Findings find_unfilled_pools(const std::vector<const Run*>& runs) {
  double in_flight = 0;
  std::set<std::string> filled;
  for (const Run* run : runs) {
    const auto most = static_cast<double>(run->load.connections);
    const double at_rate = std::floor(run->load.rate * run->load.max_ms.value_or(0) / 1000) + 1;
    in_flight = std::max(in_flight, run->load.rate > 0 ? std::min(at_rate, most) : most);
    for (const watch::Pool& pool : run->pool_use.pools) {
      if (pool.full_ms > 0) filled.insert(pool.name);
    }
  }
  Findings unfilled;
  for (const watch::Pool& pool : runs.front()->pool_use.pools) {
    if (in_flight < static_cast<double>(pool.threads) && !filled.contains(pool.name))
      unfilled.emplace_back(PoolNotFilled{&pool, static_cast<std::uint64_t>(in_flight)});
  }
  return unfilled;
}

// A search for a rate is asked for a rate. Where there is none, that says more than unblamed harm.
void lead_with_no_safe_rate(Findings& findings) {
  const Harm* first = std::get_if<Harm>(&findings.front());
  if (!first || first->run->is_blamed || first->run->safe_rate != 0) return;
  const auto none = std::ranges::find_if(findings, [&](const Finding& finding) {
    const SafeRate* safe = std::get_if<SafeRate>(&finding);
    return safe && safe->run == first->run;
  });
  if (none != findings.end()) std::rotate(findings.begin(), none, none + 1);
}

Judgement judge_without_harm_or_doubt(const Result& result) {
  const std::vector<const Run*> runs = ranked_by_harm(result);
  const Run* slowest =
      std::ranges::max(runs, {}, [](const Run* run) { return run->health.p99_ms; });
  if (!result.budget_ms) return {Outcome::measured, {Calm{slowest}}};
  if (!slowest->has_load())
    return {Outcome::unproven, {Doubt{Doubt::Kind::load_unseen, slowest->health.p99_ms}}};
  for (const Run* run : runs) {
    if (run->safe_rate == 0) return {Outcome::unproven, {SafeRate{run}}};
  }
  Judgement pass{Outcome::pass, {Calm{slowest}}};
  append(pass.findings, find_unfilled_pools(runs));
  return pass;
}

}  // namespace

std::optional<Outage> find_outage(const Result& result) {
  for (const FirstRequest& first : result.first_requests) {
    std::optional<Outage> outage = outage_in(result, first, first.blocking);
    if (!outage) continue;
    outage->moment = Outage::Moment::first_request;
    outage->run = first.route;
    return outage;
  }
  const bool has_several_servers = std::ranges::count_if(result.runs, &Run::is_idle) > 1;
  for (const Run& run : result.runs) {
    for (const Figures* round : every_round(run)) {
      std::optional<Outage> outage = outage_in(result, *round, run.blocking);
      if (!outage) continue;
      outage->run = run.name;
      if (has_several_servers) outage->health_url = run.health_url;
      // The clock of a retest means nothing to a reader of the table.
      if (is_retest(run, *round)) outage->moment = Outage::Moment::after_load;
      return outage;
    }
  }
  if (result.server_ending.empty()) return std::nullopt;
  return Outage{.ending = result.server_ending};
}

Judgement judge(const Result& result) {
  const std::optional<Outage> outage = find_outage(result);
  const Findings harms = find_harms(result, outage.has_value());
  const std::vector<Doubt> doubts = find_doubts(result);

  Judgement judgement;
  if (outage) {  // and what it did to the probes and the load is no news
    judgement = {Outcome::fail, {*outage}};
    append(judgement.findings, harms);
  } else if (!harms.empty() && (result.budget_ms || doubts.empty())) {
    judgement = {result.budget_ms ? Outcome::fail : Outcome::measured, harms};
    append(judgement.findings, doubts);
  } else if (!doubts.empty()) {
    append(judgement.findings, doubts);
    append(judgement.findings, harms);
  } else {
    judgement = judge_without_harm_or_doubt(result);
  }
  append(judgement.findings, find_forecasts(result, outage.has_value()));
  lead_with_no_safe_rate(judgement.findings);
  return judgement;
}

Judgement judge_demo(const Result& result) {
  if (const auto outage = find_outage(result)) return {Outcome::fail, {*outage}};
  if (const auto doubts = doubts_about_steps(result); !doubts.empty())
    return {Outcome::unproven, {doubts.front()}};
  for (const Run& run : result.runs) {
    if (const auto doubt = doubt_about_load(run)) return {Outcome::unproven, {*doubt}};
  }
  return {Outcome::measured};
}

WatchJudgement judge_watch(const Result& result, const std::vector<watch::Gap>& gaps,
                           std::optional<double> max_stall_ms) {
  using enum WatchJudgement::Reason;
  if (max_stall_ms && result.blocking.longest_stall_ms > *max_stall_ms)
    return {Outcome::fail, over_budget};
  if (!gaps.empty()) return {Outcome::unproven, has_gap};
  if (!result.stopped_early.empty() && (max_stall_ms || !result.blocking.blockers))
    return {Outcome::unproven, still_running};
  if (!result.startup.blockers) return {Outcome::unproven, not_watched};
  if (max_stall_ms && !result.server_ending.empty()) return {Outcome::unproven, program_failed};
  if (!result.blocking.blockers) return {Outcome::unproven, only_started};
  if (max_stall_ms) return {Outcome::pass, within_budget};
  return {Outcome::measured, seen};
}

}  // namespace looplab::loadtests
