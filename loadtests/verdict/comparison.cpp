#include "loadtests/verdict/comparison.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

constexpr double kNoticeablyBusy = 0.15;

// With any of these different, the two sides were not asked to do the same thing.
constexpr std::string_view kLoadSettings[] = {"connections", "rate",      "method",        "mix",
                                              "health path", "body size", kLivenessSetting};

void add_once(std::vector<std::string>& sentences, const std::string& sentence) {
  if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(sentence);
}

// How much worse than the other each side could look, for reasons that are not its code.
struct Handicaps {
  Drift before;
  Drift after;
};

// Idle is the control: whatever moved it could have moved the loaded run as far, or further.
Handicaps handicaps_of(const ComparableRun* before, const ComparableRun* after,
                       Comparison& comparison) {
  if (!before || !after) return {};
  const auto of_machine = [](double busy) {
    return busy > kNoticeablyBusy ? Drift{1 + 2 * busy, 40 * busy} : Drift{};
  };
  Handicaps handicaps{of_machine(before->machine_busy), of_machine(after->machine_busy)};
  if (std::max(before->machine_busy, after->machine_busy) > kNoticeablyBusy) {
    add_once(comparison.confounders,
             fmt::format("other work kept the machine {:.0f}% busy before, and {:.0f}% after",
                         100 * before->machine_busy, 100 * after->machine_busy));
  }
  const auto [low, high] = std::minmax(before->p99_ms, after->p99_ms);
  if (high > 2 * low && high - low > 5) {
    (before->p99_ms > after->p99_ms ? handicaps.before : handicaps.after).ms += 1.5 * (high - low);
    add_once(comparison.confounders,
             fmt::format("with no load, health p99 also went from {} to {}",
                         format_ms(before->p99_ms), format_ms(after->p99_ms)));
  }
  return handicaps;
}

// Why a change that is large enough still cannot be claimed.
std::optional<std::string> objection_to(const Change& change, const ComparableRun& before,
                                        const ComparableRun& after) {
  const bool is_better = change.direction == Direction::better;
  const ComparableRun& good = is_better ? after : before;
  const ComparableRun& bad = is_better ? before : after;
  // A side that did no work only looks good, and one whose load went wrong is not the same test.
  if (after.invalid && is_better) return "";
  if (before.invalid && !before.was_overloaded) return "";
  if (is_better && after.name == kOutsideLoadRun) return "looplab did not see either side's load";
  if (is_better && after.reply_bytes && before.reply_bytes > 200 + 5 * *after.reply_bytes) {
    return fmt::format(
        "replies shrank from {} to {} bytes, as errors would; measure AFTER with --expect-body",
        format_count(*before.reply_bytes), format_count(*after.reply_bytes));
  }
  if (change.unit == Unit::count && 4 * good.probes_a_round < 3 * bad.probes_a_round)
    return "one side sent fewer probes";
  if (change.unit == Unit::ms && good.hides_slow_replies) return "wrk left out the slowest replies";
  if (change.is_key && bad.harm_may_be_chance && change.metric != "first-use stall") {
    return fmt::format("the stalls under {} are not shown to follow its load", bad.name);
  }
  return std::nullopt;
}

void compare_runs(const ComparableRun& before, const ComparableRun& after, bool is_same_load,
                  Comparison& comparison) {
  const Handicaps handicaps = handicaps_of(comparison.before.find(before.idle_name),
                                           comparison.after.find(after.idle_name), comparison);
  for (const Metric& old_metric : before.metrics) {
    const auto new_metric = std::ranges::find(after.metrics, old_metric.name, &Metric::name);
    if (new_metric == after.metrics.end()) continue;
    if (old_metric.name == "first-use stall" && !before.stalls_on_first_use &&
        !after.stalls_on_first_use)
      continue;
    const bool looks_better = judge_change(old_metric, *new_metric).direction == Direction::better;
    Change change =
        judge_change(old_metric, *new_metric, looks_better ? handicaps.before : handicaps.after);
    change.run = after.name;
    if (after.is_idle) {
      change.direction = Direction::control;
    } else if (change.direction == Direction::better || change.direction == Direction::worse) {
      const std::optional<std::string> objection = objection_to(change, before, after);
      const bool is_unearned = change.direction == Direction::better &&
                               (comparison.before.invalid || comparison.after.invalid);
      if (objection || is_unearned || !is_same_load) change.direction = Direction::not_proved;
      if (objection && !objection->empty()) add_once(comparison.confounders, *objection);
    }
    comparison.changes.push_back(std::move(change));
  }
}

// Returns whether the load was the same.
bool note_differences(Comparison& comparison) {
  bool is_same_load = true;
  for (const auto facts : {&Comparable::settings, &Comparable::machine}) {
    Facts before = comparison.before.*facts;
    Facts after = comparison.after.*facts;
    for (const auto& [key, value] : before) after.try_emplace(key);
    for (const auto& [key, value] : after) {
      if (before[key] == value) continue;
      const std::string difference =
          fmt::format("{} was {} and is {}", key, before[key].empty() ? "none" : before[key],
                      value.empty() ? "none" : value);
      // A body that only holds a longer token or id is the same work.
      const bool is_close = key == "body size" &&
                            std::abs(std::atof(value.c_str()) - std::atof(before[key].c_str())) <
                                0.1 * std::atof(value.c_str());
      if (facts == &Comparable::settings && std::ranges::count(kLoadSettings, key) > 0 &&
          !is_close) {
        is_same_load = false;
        comparison.confounders.push_back("the load differs: " + difference);
      } else {
        comparison.notes.push_back(
            fmt::format("The {} differ: {}.",
                        facts == &Comparable::settings ? "settings" : "machines", difference));
      }
    }
  }
  return is_same_load;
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

void note_side(std::string_view label, const Comparable& side, const Comparable& other,
               Comparison& comparison) {
  for (const ComparableRun& run : side.runs) {
    if (!other.find(run.name))
      comparison.notes.push_back(fmt::format("Only {} has the run {}.", label, run.name));
  }
  for (const std::string& note : side.notes)
    add_once(comparison.notes, fmt::format("In {}, {}.", label, note));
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
  if (before.is_plain_wrk) mark_missing_tails(before, after);
  Comparison comparison{std::move(before), std::move(after)};
  const bool is_same_load = note_differences(comparison);
  for (const bool idle_runs : {false, true}) {
    for (const ComparableRun& run : comparison.before.runs) {
      const ComparableRun* match = comparison.after.find(run.name);
      if (match && run.is_idle == idle_runs) compare_runs(run, *match, is_same_load, comparison);
    }
  }
  note_side("BEFORE", comparison.before, comparison.after, comparison);
  note_side("AFTER", comparison.after, comparison.before, comparison);
  conclude(comparison);
  return comparison;
}

}  // namespace looplab::loadtests
