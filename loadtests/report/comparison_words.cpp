#include "loadtests/report/comparison_words.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/text.h"
#include "loadtests/report/blocker_words.h"
#include "loadtests/report/change_words.h"
#include "loadtests/report/doubt_words.h"
#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

std::string describe_change(const std::optional<Change>& change) {
  return fmt::format("{} under {} went from {} to {}", change->metric, change->run,
                     with_unit(change->before, change->unit),
                     with_unit(change->after, change->unit));
}

std::string describe_flaw(const std::optional<Flaw>& flaw) {
  return std::visit([](const auto& each) { return describe(each); }, *flaw);
}

std::string describe_fact(const std::string& key, const Facts& before, const Facts& after) {
  const auto value_in = [&](const Facts& facts) {
    return facts.contains(key) ? facts.at(key) : "none";
  };
  return fmt::format("{} was {} and is {}", key, value_in(before), value_in(after));
}

std::string describe_confounder(const Confounder& confounder, const Comparison& comparison) {
  const auto& [kind, name, before, after] = confounder;
  switch (kind) {
    using enum Confounder::Kind;
    case busy_machine:
      return fmt::format("other work kept the machine {:.0f}% busy before, and {:.0f}% after",
                         100 * before, 100 * after);
    case idle_moved:
      return fmt::format("with no load, health p99 also went from {} to {}", format_ms(before),
                         format_ms(after));
    case load_differs:
      return "the load differs: " +
             describe_fact(name, comparison.before.settings, comparison.after.settings);
    case outside_load:
      return "looplab did not see either side's load";
    case replies_shrank:
      return fmt::format(
          "replies shrank from {} to {} bytes, as errors would; measure AFTER with --expect-body",
          format_count(before), format_count(after));
    case fewer_probes:
      return "one side sent fewer probes";
    case slow_replies_left_out:
      return "wrk left out the slowest replies";
    case harm_may_be_chance:
      return fmt::format("the stalls under {} are not shown to follow its load", name);
  }
  return {};
}

std::vector<std::string> describe_confounders(const Comparison& comparison) {
  std::vector<std::string> clauses;
  clauses.reserve(comparison.confounders.size());
  for (const Confounder& each : comparison.confounders)
    clauses.push_back(describe_confounder(each, comparison));
  return clauses;
}

std::string count_blockers(const BlockerChange& change) {
  if (change.gone.empty() && change.stayed.empty() && change.added.empty() &&
      change.untried.empty())
    return "neither side has a blocker";
  return fmt::format(
      "{} went, {} stayed and {} {} new{}", counted(change.gone.size(), "blocker"),
      change.stayed.size(), change.added.size(), change.added.size() == 1 ? "is" : "are",
      change.untried.empty()
          ? ""
          : fmt::format(", but AFTER may never have run {} more", change.untried.size()));
}

std::string describe_reason(const Comparison& comparison) {
  const Conclusion& conclusion = comparison.conclusion;
  std::string change = conclusion.lead ? describe_change(conclusion.lead) : "";
  const std::string main = comparison.before.is_plain_wrk ? "latency" : "health";
  switch (conclusion.reason) {
    using enum Conclusion::Reason;
    case lead:
      return change;
    case side_effect_alone:
      return main + " is no better, and " + change;
    case within_noise:
      return change + ", which is within noise";
    case confounded:
      return fmt::format("{}, but {}", change,
                         fmt::join(describe_confounders(comparison), ", and "));
    case but_unknown:
      return change + ", but " + conclusion.other->metric + " is unknown";
    case but_rose:
      return change + ", but " + describe_change(conclusion.other);
    case but_dropped:
      return change + ", but AFTER leaves out " + conclusion.run + ", which did harm";
    case but_restarts:
      return change + ", but under " + conclusion.run + " Kubernetes would still restart the pod";
    case but_same_line:
      return change + ", but the same line still blocks the loop";
    case but_blocks:
      return change + ", but it still blocks the loop";
    case after_broke:
      return "in AFTER, " + describe_flaw(comparison.after_flaw);
    case after_invalid:
      return "AFTER is not valid: " + describe_flaw(comparison.after_flaw);
    case before_invalid:
      return "BEFORE is not valid: " + describe_flaw(comparison.before_flaw);
    case nothing_shared:
      return "the files share no loaded run";
    case nothing_known:
      return main + " is unknown";
    case blockers:
      return count_blockers(comparison.blockers.front());
    case new_but_untried:
      return count_blockers(comparison.blockers.front()) +
             ", but BEFORE may never have run what is new";
    case record_incomplete:
      return fmt::format("the program was not watched throughout in {}",
                         comparison.after.is_incomplete ? "AFTER" : "BEFORE");
    case thresholds_differ:
      return "the " + describe_fact(kThresholdSetting, comparison.before.settings,
                                    comparison.after.settings);
  }
  return {};
}

void add_restarts(const Comparison& comparison, std::vector<std::string>& findings) {
  // By RestartChange::Kind.
  constexpr const char* kChanges[] = {
      "", "Kubernetes would no longer restart the pod", "Kubernetes would still restart the pod",
      "Kubernetes would now restart the pod",
      "probes are near their timeout on one side or both, so restarts cannot be compared"};
  for (const auto& [run, kind] : comparison.restarts) {
    if (kind != RestartChange::Kind::never)
      findings.push_back(fmt::format("Under {}, {}.", run, kChanges[static_cast<int>(kind)]));
  }
  if (findings.empty() && !comparison.restarts.empty())
    findings.emplace_back("Kubernetes would not restart the pod, before or after.");
}

void add_blockers(const Comparison& comparison, std::vector<std::string>& findings) {
  for (const BlockerChange& change : comparison.blockers) {
    for (const auto& [what, blockers] :
         {std::pair{"Blockers gone from", &change.gone},
          std::pair{"Still blocking in", &change.stayed},
          std::pair{"New blockers in", &change.added},
          std::pair{"Not shown to have run again in", &change.untried}}) {
      std::vector<std::string> names;
      for (const Blocker& each : *blockers)
        names.push_back(describe_blocker(each) +
                        (each.request.empty() ? "" : " in " + each.request));
      if (!names.empty())
        findings.push_back(fmt::format("{} {}: {}.", what, change.run, fmt::join(names, "; ")));
    }
  }
}

void add_side_effects(const Comparison& comparison, std::vector<std::string>& findings) {
  const std::optional<Change>& lead = comparison.conclusion.lead;
  std::vector<std::string> effects;
  for (const Change& change : comparison.changes) {
    const bool is_lead = lead && lead->run == change.run && lead->metric == change.metric;
    if (!change.has_moved() || change.is_key || is_lead || change.metric == kFreshMetric) continue;
    effects.push_back(fmt::format("{} ({})", describe_change(change),
                                  change.direction == Direction::worse ? "worse" : "better"));
  }
  if (!effects.empty())
    findings.push_back(fmt::format("Side effects: {}.", fmt::join(effects, "; ")));
}

void add_notes_on_side(std::string_view label, const Comparable& side, const Comparable& other,
                       std::vector<std::string>& notes) {
  for (const ComparableRun& run : side.runs) {
    const auto note = [&](const std::string& text) {
      notes.push_back(fmt::format("In {}, {}: {}.", label, run.name, text));
    };
    if (!other.find(run.name))
      notes.push_back(fmt::format("Only {} has the run {}.", label, run.name));
    if (run.may_end_by_close) {
      note(
          "there is one read error for each reply, which may only mean replies ended by a close, "
          "so those get no verdict");
    }
    if (run.replies_left_out > 0) {
      note(format_count(run.replies_left_out) +
           " timeouts were left out of wrk's latency figures, so the real tail is worse");
    }
    if (run.settings_differ) note("its outputs differ in -d, -t or -c");
  }
}

}  // namespace

std::string headline_of(const Comparison& comparison) {
  constexpr const char* kWords[] = {"Unproven", "No change", "Not fixed", "Improved", "Regression"};
  return fmt::format("{}: {}.", kWords[static_cast<int>(comparison.conclusion.answer)],
                     describe_reason(comparison));
}

std::vector<std::string> findings_of(const Comparison& comparison) {
  std::vector<std::string> findings;
  add_restarts(comparison, findings);
  add_blockers(comparison, findings);
  add_side_effects(comparison, findings);
  if (comparison.conclusion.reason == Conclusion::Reason::confounded || comparison.after.is_watch)
    return findings;
  for (const std::string& clause : describe_confounders(comparison))
    findings.push_back(capitalised(clause) + ", so only what that cannot explain counts.");
  return findings;
}

std::vector<std::string> describe_differences(const Comparison& comparison) {
  std::vector<std::string> notes;
  for (const auto facts : {&Comparable::settings, &Comparable::machine}) {
    const Facts& before = comparison.before.*facts;
    const Facts& after = comparison.after.*facts;
    Facts differing;
    std::ranges::set_symmetric_difference(before, after, std::inserter(differing, differing.end()));
    for (const auto& [key, value] : differing) {
      if (std::ranges::count(comparison.confounders,
                             Confounder{Confounder::Kind::load_differs, key}))
        continue;
      notes.push_back(fmt::format("The {} differ: {}.",
                                  facts == &Comparable::settings ? "settings" : "machines",
                                  describe_fact(key, before, after)));
    }
  }
  add_notes_on_side("BEFORE", comparison.before, comparison.after, notes);
  add_notes_on_side("AFTER", comparison.after, comparison.before, notes);
  return notes;
}

}  // namespace looplab::loadtests
