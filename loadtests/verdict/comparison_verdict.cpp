// From a comparison's changes to its one answer.

#include <fmt/ranges.h>

#include <algorithm>

#include "common/text.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/blocker_words.h"
#include "loadtests/verdict/comparison.h"

namespace looplab::loadtests {
namespace {

std::string describe(const Change& change) {
  return fmt::format("{} under {} went from {} to {}", change.metric, change.run,
                     with_unit(change.before, change.unit), with_unit(change.after, change.unit));
}

// The one to lead with: the earliest metric of the run where that metric moved most.
const Change* find_change(const Comparison& comparison, Direction direction,
                          std::optional<bool> is_key = {}) {
  const Change* found = nullptr;
  const auto size = [](const Change& change) {
    return std::abs(change.after.value_or(0) - change.before.value_or(0));
  };
  for (const Change& change : comparison.changes) {
    if (change.direction != direction || change.is_key != is_key.value_or(change.is_key)) continue;
    if (!found || (change.metric == found->metric && size(change) > size(*found))) found = &change;
  }
  return found;
}

std::optional<std::string> why_invalid(const Comparable& side, const Comparable& other,
                                       bool may_be_overloaded) {
  if (side.invalid) return side.invalid;
  for (const ComparableRun& run : side.runs) {
    if (!run.invalid || (may_be_overloaded && run.was_overloaded) || !other.find(run.name))
      continue;
    return fmt::format("on {}, {}", run.name, *run.invalid);
  }
  return std::nullopt;
}

bool restarts(const ComparableRun& run) { return run.restart.value_or(Restart::no) != Restart::no; }

// Adds whether the restart verdict changed. Returns a run that still gets the pod restarted.
const ComparableRun* add_restart_findings(Comparison& comparison) {
  if (comparison.before.settings[kLivenessSetting] != comparison.after.settings[kLivenessSetting])
    return nullptr;
  const bool are_valid = !why_invalid(comparison.before, comparison.after, true) &&
                         !why_invalid(comparison.after, comparison.before, false);
  const ComparableRun* still = nullptr;
  bool is_known = false;
  const std::size_t findings_before = comparison.findings.size();
  for (const ComparableRun& after : comparison.after.runs) {
    const ComparableRun* before = comparison.before.find(after.name);
    if (after.is_idle || !before || !before->restart || !after.restart) continue;
    is_known = true;
    if (restarts(after)) still = &after;
    if (!restarts(*before) && !restarts(after)) continue;
    if (!restarts(after) && !are_valid) continue;
    const char* now = !restarts(after) ? "no longer" : restarts(*before) ? "still" : "now";
    comparison.findings.push_back(
        fmt::format("Under {}, Kubernetes would {} restart the pod.", after.name, now));
  }
  if (is_known && are_valid && comparison.findings.size() == findings_before) {
    comparison.findings.emplace_back("Kubernetes would not restart the pod, before or after.");
  }
  return still;
}

// Lines move when a file is edited, so a blocker is known by its names.
std::vector<std::string> blockers_only_in(const ComparableRun& run, const ComparableRun& other) {
  const auto names = [](const Blocker& each) {
    return std::tie(each.file, each.function, each.call);
  };
  std::vector<std::string> found;
  for (const Blocker& blocker : *run.blockers) {
    const bool is_minor =
        blocker.spans.empty() && blocker.blocked_ms < run.blockers->front().blocked_ms / 5;
    if (!is_minor && std::ranges::count(*other.blockers, names(blocker), names) == 0)
      found.push_back(describe_blocker(blocker));
  }
  return found;
}

void add_blocker_findings(Comparison& comparison) {
  for (const ComparableRun& after : comparison.after.runs) {
    const ComparableRun* before = comparison.before.find(after.name);
    if (!before || !before->blockers || !after.blockers) continue;
    const auto tell = [&](std::string_view what, const std::vector<std::string>& blockers) {
      if (blockers.empty()) return;
      comparison.findings.push_back(
          fmt::format("{} {}: {}.", what, after.name, fmt::join(blockers, "; ")));
    };
    // A load that did no work has no blockers either.
    if (!after.invalid && !comparison.after.invalid)
      tell("Blockers gone from", blockers_only_in(*before, after));
    tell("New blockers in", blockers_only_in(after, *before));
  }
}

void add_other_changes(Comparison& comparison, const Change* lead) {
  std::vector<std::string> effects;
  for (const Change& change : comparison.changes) {
    const bool has_moved =
        change.direction == Direction::worse || change.direction == Direction::better;
    if (!has_moved || change.is_key || &change == lead || change.metric == "fresh p50") continue;
    effects.push_back(fmt::format("{} ({})", describe(change),
                                  change.direction == Direction::worse ? "worse" : "better"));
  }
  if (!effects.empty())
    comparison.findings.push_back(fmt::format("Side effects: {}.", fmt::join(effects, "; ")));
}

// A run that did harm and was not measured again has not been fixed.
const ComparableRun* find_dropped_harm(const Comparison& comparison) {
  const auto dropped = std::ranges::find_if(comparison.before.runs, [&](const ComparableRun& run) {
    return !run.is_idle && (restarts(run) || run.is_culprit) && !comparison.after.find(run.name);
  });
  return dropped == comparison.before.runs.end() ? nullptr : &*dropped;
}

struct Conclusion {
  Answer answer;
  std::string reason;
  const Change* lead = nullptr;
};

// For when nothing got worse, and both sides are valid.
Conclusion weigh_improvement(const Comparison& comparison, const Change& better,
                             const ComparableRun* still_restarts) {
  if (const Change* unknown = find_change(comparison, Direction::unknown)) {
    return {Answer::unproven,
            fmt::format("{}, but {} is unknown.", describe(better), unknown->metric), &better};
  }
  for (const Change& other : comparison.changes) {
    const bool has_risen = other.unit != Unit::per_second && other.after > other.before;
    if (other.is_key && other.direction == Direction::not_proved && has_risen) {
      return {Answer::unproven, fmt::format("{}, but {}.", describe(better), describe(other)),
              &better};
    }
  }
  if (const ComparableRun* dropped = find_dropped_harm(comparison)) {
    return {Answer::unproven,
            fmt::format("{}, but AFTER leaves out {}, which did harm.", describe(better),
                        dropped->name),
            &better};
  }
  if (still_restarts) {
    return {Answer::not_fixed,
            fmt::format("{}, but under {} Kubernetes would still restart the pod.",
                        describe(better), still_restarts->name),
            &better};
  }
  return {Answer::improved, describe(better) + '.', &better};
}

Conclusion weigh(const Comparison& comparison, const ComparableRun* still_restarts) {
  const std::optional<std::string> bad_before =
      why_invalid(comparison.before, comparison.after, true);
  const std::optional<std::string> bad_after =
      why_invalid(comparison.after, comparison.before, false);
  if (const Change* worse = find_change(comparison, Direction::worse, true))
    return {Answer::regression, describe(*worse) + '.', worse};

  const Change* side_effect = find_change(comparison, Direction::worse, false);
  if (bad_after && side_effect && !bad_before)
    return {Answer::regression, fmt::format("in AFTER, {}.", *bad_after)};
  if (bad_after) return {Answer::unproven, fmt::format("AFTER is not valid: {}.", *bad_after)};
  if (bad_before) return {Answer::unproven, fmt::format("BEFORE is not valid: {}.", *bad_before)};
  const auto is_loaded = [](const Change& change) {
    return change.direction != Direction::control;
  };
  if (std::ranges::none_of(comparison.changes, is_loaded))
    return {Answer::unproven, "the files share no loaded run."};

  // With wrk there is no health check, and so nothing for a loss to be a side effect of.
  const Change* better = find_change(comparison, Direction::better, true);
  if (better && !(side_effect && comparison.before.is_plain_wrk))
    return weigh_improvement(comparison, *better, still_restarts);
  const char* main = comparison.before.is_plain_wrk ? "latency" : "health";
  if (side_effect) {
    return {Answer::regression,
            better ? describe(*side_effect) + '.'
                   : fmt::format("{} is no better, and {}.", main, describe(*side_effect)),
            side_effect};
  }
  if (const Change* unclear = find_change(comparison, Direction::not_proved, true)) {
    return {
        Answer::unproven,
        fmt::format("{}, but {}.", describe(*unclear), fmt::join(comparison.confounders, ", and ")),
        unclear};
  }
  const Change* gain = find_change(comparison, Direction::better, false);
  if (gain && comparison.before.is_plain_wrk) return weigh_improvement(comparison, *gain, nullptr);

  const Change* same = find_change(comparison, Direction::within_noise, true);
  if (!same) return {Answer::unproven, fmt::format("{} is unknown.", main)};
  return {still_restarts ? Answer::not_fixed : Answer::no_change,
          describe(*same) + ", which is within noise.", same};
}

}  // namespace

void conclude(Comparison& comparison) {
  constexpr const char* kWords[] = {"Unproven", "No change", "Not fixed", "Improved", "Regression"};
  const ComparableRun* still_restarts = add_restart_findings(comparison);
  const auto [answer, reason, lead] = weigh(comparison, still_restarts);
  comparison.answer = answer;
  comparison.headline = fmt::format("{}: {}", kWords[static_cast<int>(answer)], reason);
  add_blocker_findings(comparison);
  add_other_changes(comparison, lead);
  for (const std::string& confounder : comparison.confounders) {
    if (reason.find(confounder) != std::string::npos) continue;
    comparison.findings.push_back(capitalised(confounder) +
                                  ", so only what that cannot explain counts.");
  }
}

}  // namespace looplab::loadtests
