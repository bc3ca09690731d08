#include "loadtests/report/comparison_report.h"

#include <algorithm>
#include <utility>

#include "loadtests/report/change_words.h"
#include "loadtests/report/chart_data.h"
#include "loadtests/report/comparison_words.h"
#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

bool has_intervals(const Comparison& comparison) {
  return std::ranges::any_of(comparison.changes,
                             [](const Change& change) { return change.interval.has_value(); });
}

Table change_table(const Comparison& comparison) {
  constexpr const char* kDirections[] = {"within noise", "better",  "worse",
                                         "not proved",   "unknown", "control"};
  Table table{{{"metric", true}, {"before"}, {"after"}, {"change"}, {"verdict", true, true}}};
  if (has_intervals(comparison)) table.columns.push_back({"95% interval", true});
  std::string current_run;
  for (const Change& change : comparison.changes) {
    if (change.before == 0 && change.after == 0) continue;  // no failures on either side
    if (std::exchange(current_run, change.run) != change.run) table.rows.push_back({change.run});
    table.rows.push_back(
        {"  " + change.metric + (change.too_few_samples ? "*" : ""),
         with_unit(change.before, change.unit), with_unit(change.after, change.unit),
         change.before && change.after ? describe_ratio(*change.before, *change.after) : "-",
         kDirections[static_cast<int>(change.direction)]});
    if (has_intervals(comparison))
      table.rows.back().push_back(change.interval ? describe_interval(*change.interval) : "");
  }
  return table;
}

std::string describe_side(std::string_view label, const Comparable& side) {
  return fmt::format("{} is {}{}{}.", label, side.file,
                     side.server.empty() ? "" : ", of " + side.server,
                     side.date.empty() ? "" : ", at " + side.date);
}

std::vector<std::string> notes_on(const Comparison& comparison) {
  const bool is_wrk = comparison.before.is_plain_wrk;
  std::vector<std::string> notes = {describe_side("BEFORE", comparison.before),
                                    describe_side("AFTER", comparison.after)};
  std::ranges::move(describe_differences(comparison), std::back_inserter(notes));
  if (is_wrk)
    notes.emplace_back("wrk's percentiles and mean include synthetic samples that it adds itself.");
  if (!has_intervals(comparison) && !comparison.after.is_watch) {
    notes.push_back(fmt::format(
        "With one round only a large change counts; {} to get intervals.",
        is_wrk ? "put several outputs in each file" : "measure both sides with --repeat 5"));
  }
  if (std::ranges::any_of(comparison.changes, &Change::too_few_samples))
    notes.emplace_back("* Too few samples for this percentile.");
  return notes;
}

Section method_section(const Comparison& comparison) {
  Table table{{{"setting", true}, {"before", true}, {"after", true}}};
  for (const auto facts : {&Comparable::settings, &Comparable::machine}) {
    Facts before = comparison.before.*facts;
    for (const auto& [key, value] : comparison.after.*facts)
      table.rows.push_back({key, before[key], value});
  }
  return {
      "Method and machine",
      comparison.after.is_watch
          ? "A blocker is known by its file, function and call. It went, or is new, only if the "
            "other side served its request. Without a known request, that side has to have been "
            "watched for long enough."
          : "Routes are matched by name. With several rounds a side, figures are geometric means "
            "and the interval is Welch's, on logarithms. A change counts if it is large, or if its "
            "interval excludes no change and it is big enough to matter. Idle is the control.",
      table};
}

}  // namespace

Report comparison_report(const Comparison& comparison) {
  constexpr Tone kTones[] = {Tone::unsure, Tone::neutral, Tone::unsure, Tone::good,
                             Tone::bad};  // by Answer
  Report report{"looplab comparison",     kTones[static_cast<int>(comparison.conclusion.answer)],
                headline_of(comparison),  findings_of(comparison),
                change_table(comparison), notes_on(comparison)};
  add_charts(report, comparison.after, &comparison.before);
  report.sections.push_back(method_section(comparison));
  return report;
}

}  // namespace looplab::loadtests
