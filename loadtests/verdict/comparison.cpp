#include "loadtests/verdict/comparison.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <utility>

#include "loadtests/verdict/blocker_changes.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

using enum Confounder::Kind;

constexpr double kNoticeablyBusy = 0.15;
constexpr double kIdleJitterMs = 5;
// A body that only holds a longer token or id is the same work.
constexpr double kSameBodyWithin = 0.1;

// With any of these different, the two sides were not asked to do the same thing.
constexpr const char* kLoadSettings[] = {
    "connections", "rate",      "method",         "mix",
    "health path", "body size", kLivenessSetting, kThresholdSetting};

void add_once(std::vector<Confounder>& all, const Confounder& one) {
  if (std::ranges::count(all, one) == 0) all.push_back(one);
}

std::vector<Confounder> differences_in_load(Facts before, Facts after) {
  std::vector<Confounder> differences;
  for (const std::string key : kLoadSettings) {
    const double size = std::atof(after[key].c_str());
    const bool is_close = key == "body size" &&
                          std::abs(size - std::atof(before[key].c_str())) < kSameBodyWithin * size;
    if (before[key] != after[key] && !is_close) differences.push_back({load_differs, key});
  }
  return differences;
}

std::optional<Flaw> flaw_in(const Comparable& side, const Comparable& other,
                            bool may_be_overloaded) {
  if (side.invalid) return side.invalid;
  for (const ComparableRun& run : side.runs) {
    if (run.invalid && !(may_be_overloaded && run.was_overloaded) && other.find(run.name))
      return *run.invalid;
  }
  return std::nullopt;
}

// How much worse than the other each side could look, for reasons that are not its code.
struct Handicaps {
  Drift before;
  Drift after;
};

// Idle is the control: whatever moved it could have moved the loaded run as far, or further.
Handicaps handicaps_of(const ComparableRun& before, const ComparableRun& after,
                       Comparison& comparison) {
  const ComparableRun* idle_before = comparison.before.find(before.idle_name);
  const ComparableRun* idle_after = comparison.after.find(after.idle_name);
  if (!idle_before || !idle_after) return {};
  // The kernel measured what a busy machine cost a run that did harm. For others it is a guess.
  const auto of_machine = [](double busy, const ComparableRun& run, const ComparableRun& other) {
    if (busy <= kNoticeablyBusy) return Drift{};
    const double ratio =
        run.cpu_slowdown ? *run.cpu_slowdown / other.cpu_slowdown.value_or(1) : 1 + 2 * busy;
    return Drift{std::max(ratio, 1.0), 40 * busy, true};
  };
  Handicaps handicaps{of_machine(idle_before->machine_busy, before, after),
                      of_machine(idle_after->machine_busy, after, before)};
  if (handicaps.before.is_of_busy_machine || handicaps.after.is_of_busy_machine) {
    add_once(comparison.confounders,
             {busy_machine, "", idle_before->machine_busy, idle_after->machine_busy});
  }
  const auto [low, high] = std::minmax(idle_before->p99_ms, idle_after->p99_ms);
  if (high > kClearlyWorse * low && high - low > kIdleJitterMs) {
    (idle_before->p99_ms == high ? handicaps.before : handicaps.after).ms += 1.5 * (high - low);
    add_once(comparison.confounders, {idle_moved, "", idle_before->p99_ms, idle_after->p99_ms});
  }
  return handicaps;
}

// What else could explain a change that is large enough.
std::optional<Confounder> confounder_of(const Change& change, const ComparableRun& before,
                                        const ComparableRun& after) {
  const bool is_better = change.direction == Direction::better;
  const ComparableRun& good = is_better ? after : before;
  const ComparableRun& bad = is_better ? before : after;
  if (is_better && after.name == kOutsideLoadRun) return Confounder{outside_load};
  if (is_better && after.reply_bytes && before.reply_bytes > 200 + 5 * *after.reply_bytes) {
    return Confounder{replies_shrank, "", static_cast<double>(*before.reply_bytes),
                      static_cast<double>(*after.reply_bytes)};
  }
  if (change.unit == Unit::count && 4 * good.probes_a_round < 3 * bad.probes_a_round)
    return Confounder{fewer_probes};
  if (change.unit == Unit::ms && good.replies_left_out > 0)
    return Confounder{slow_replies_left_out};
  if (change.is_key && bad.harm_may_be_chance && change.metric != kFirstUseMetric)
    return Confounder{harm_may_be_chance, bad.name};
  return std::nullopt;
}

// A side that did no work only looks good, and one whose load went wrong is not the same test.
bool is_fair(const Change& change, const ComparableRun& before, const ComparableRun& after,
             const Comparison& comparison) {
  const bool is_unearned = change.direction == Direction::better &&
                           (after.invalid || comparison.before.invalid || comparison.after.invalid);
  return !is_unearned && !(before.invalid && !before.was_overloaded) &&
         std::ranges::count(comparison.confounders, load_differs, &Confounder::kind) == 0;
}

void compare_metrics(const ComparableRun& before, const ComparableRun& after,
                     Comparison& comparison) {
  const Handicaps handicaps = handicaps_of(before, after, comparison);
  for (const Metric& old_metric : before.metrics) {
    const auto new_metric = std::ranges::find(after.metrics, old_metric.name, &Metric::name);
    if (new_metric == after.metrics.end()) continue;
    if (old_metric.name == kFirstUseMetric && !before.stalls_on_first_use &&
        !after.stalls_on_first_use)
      continue;
    const bool looks_better = judge_change(old_metric, *new_metric).direction == Direction::better;
    Change change =
        judge_change(old_metric, *new_metric, looks_better ? handicaps.before : handicaps.after);
    change.run = after.name;
    if (after.is_idle) change.direction = Direction::control;
    if (change.has_moved() && !is_fair(change, before, after, comparison))
      change.direction = Direction::not_proved;
    if (const auto other =
            change.has_moved() ? confounder_of(change, before, after) : std::nullopt) {
      add_once(comparison.confounders, *other);
      change.direction = Direction::not_proved;
    }
    comparison.changes.push_back(std::move(change));
  }
}

// A cure goes from a clear failure to a clear pass, and only between valid sides.
void compare_restarts(const ComparableRun& before, const ComparableRun& after,
                      Comparison& comparison) {
  using enum RestartChange::Kind;
  if (after.is_idle || !before.restart || !after.restart) return;
  const auto add = [&](RestartChange::Kind kind) {
    comparison.restarts.push_back({after.name, kind});
  };
  const Confounder other_probe{load_differs, kLivenessSetting};
  if (std::ranges::count(comparison.confounders, other_probe) > 0) return;
  if (before.restart == Restart::borderline || after.restart == Restart::borderline)
    return add(after.restart > Restart::borderline ? now : unclear);
  if (after.restart != Restart::no) return add(before.restart == Restart::no ? now : still);
  if (comparison.before_flaw || comparison.after_flaw) return;
  if (before.restart == Restart::no) return add(never);
  const bool is_same_load =
      std::ranges::count(comparison.confounders, load_differs, &Confounder::kind) == 0;
  if (is_same_load && !before.harm_may_be_chance) add(cured);
}

// Routes that share a name are numbered by position, which an edit may change. So each of AFTER's
// takes the name of BEFORE's with the same request, or else matches none.
void match_numbered_runs(const Comparable& before, Comparable& after) {
  const auto stem = [](const std::string& name) { return name.substr(0, name.rfind(" #")); };
  std::set<std::string> shared;
  for (const Comparable* side : {&before, &std::as_const(after)}) {
    for (const ComparableRun& run : side->runs) {
      const bool is_numbered =
          !run.is_idle && stem(run.name) != run.name && side->find(stem(run.name));
      if (is_numbered || !run.fingerprint.empty()) shared.insert(stem(run.name));
    }
  }
  std::set<std::string> taken;
  for (ComparableRun& run : after.runs) {
    if (!shared.contains(stem(run.name))) continue;
    const auto same = std::ranges::find_if(before.runs, [&](const ComparableRun& other) {
      return !run.fingerprint.empty() && other.fingerprint == run.fingerprint &&
             stem(other.name) == stem(run.name) && !taken.contains(other.name);
    });
    run.name = same == before.runs.end() ? run.name + " (another request)" : same->name;
    taken.insert(run.name);
  }
}

// wrk without --latency has no p99, which must not pass for an unchanged one.
void mark_missing_tails(Comparable& before, Comparable& after) {
  const auto has_tail = [](const ComparableRun& run) { return run.p99_ms > 0; };
  if (std::ranges::any_of(before.runs, has_tail) == std::ranges::any_of(after.runs, has_tail))
    return;
  for (Comparable* side : {&before, &after}) {
    for (ComparableRun& run : side->runs)
      run.add("latency p99", Unit::ms, std::nullopt).is_key = true;
  }
}

}  // namespace

Comparison compare(Comparable before, Comparable after) {
  if (before.is_plain_wrk != after.is_plain_wrk) {
    throw std::runtime_error{
        "one file is a result and the other wrk output, and they measure different things; "
        "give two of a kind"};
  }
  // Two lone outputs of wrk are meant to be compared, whatever their URLs.
  if (before.is_plain_wrk && before.runs.size() == 1 && after.runs.size() == 1) {
    std::string& name = after.runs[0].name;
    if (before.runs[0].name != name) name = before.runs[0].name + " and then " + name;
    before.runs[0].name = name;
  }
  before.is_plain_wrk ? mark_missing_tails(before, after) : match_numbered_runs(before, after);

  Comparison comparison{std::move(before), std::move(after)};
  comparison.before_flaw = flaw_in(comparison.before, comparison.after, true);
  comparison.after_flaw = flaw_in(comparison.after, comparison.before, false);
  comparison.confounders =
      differences_in_load(comparison.before.settings, comparison.after.settings);
  for (const bool idle_runs : {false, true}) {
    for (const ComparableRun& run : comparison.before.runs) {
      const ComparableRun* match = comparison.after.find(run.name);
      if (!match || run.is_idle != idle_runs) continue;
      compare_metrics(run, *match, comparison);
      compare_restarts(run, *match, comparison);
      if (!run.blocking.blockers || !match->blocking.blockers) continue;
      const bool is_valid =
          !match->invalid && !comparison.after.invalid && !comparison.after.is_incomplete;
      comparison.blockers.push_back(compare_blockers(run, *match, is_valid));
    }
  }
  comparison.conclusion = comparison.before.is_watch && comparison.after.is_watch
                              ? conclude_from_blockers(comparison)
                              : conclude(comparison);
  return comparison;
}

}  // namespace looplab::loadtests
