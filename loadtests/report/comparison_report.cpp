#include "loadtests/report/comparison_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "common/text.h"
#include "loadtests/report/html_page.h"
#include "loadtests/results/wording.h"

namespace looplab::loadtests {
namespace {

std::string with_unit(double value, Unit unit) {
  if (unit == Unit::ms) return format_ms(value);
  if (unit == Unit::percent) return format_figure(value) + "%";
  return unit == Unit::count ? fmt::format("{:.6g}", value) : format_figure(value);
}

// Percentages stop being readable far from 1.
std::string describe_ratio(double ratio) {
  if (ratio > 1e5 || ratio < 1e-5) return ratio > 1 ? "x100000+" : "-100%";
  if (ratio >= 10) return fmt::format("x{:.0f}", ratio);
  if (ratio <= 0.1) return fmt::format("1/{:.0f}", 1 / ratio);
  return fmt::format("{:+}%", std::lround(100 * (ratio - 1)));
}

const char* describe(Verdict verdict) {
  constexpr const char* kWords[] = {"better", "worse", "within noise", "unknown"};
  return kWords[static_cast<int>(verdict)];
}

bool has_intervals(const Comparison& comparison) {
  return std::ranges::any_of(comparison.changes,
                             [](const Change& change) { return change.interval.has_value(); });
}

// A row for each change. In a terminal a run's name gets a line to itself, to leave room.
Table change_table(const Comparison& comparison, bool for_terminal) {
  Table table{{{"run", true}, {"metric", true}, {"before"}, {"after"}, {"change"}}};
  if (has_intervals(comparison)) table.columns.push_back({"95% interval"});
  table.columns.push_back({"verdict", true});
  if (for_terminal) table.columns.erase(table.columns.begin() + 1);

  std::string current_run;
  for (const Change& change : comparison.changes) {
    if (change.before == 0 && change.after == 0) continue;  // no failures on either side
    const bool starts_run = std::exchange(current_run, change.run) != change.run;
    const std::string metric = change.metric + (change.too_few_samples ? "*" : "");
    if (for_terminal && starts_run) table.rows.push_back({change.run});
    std::vector<std::string>& row = table.rows.emplace_back();
    if (!for_terminal) row.push_back(starts_run ? change.run : "");
    row.insert(row.end(),
               {for_terminal ? "  " + metric : metric, with_unit(change.before, change.unit),
                with_unit(change.after, change.unit),
                change.before > 0 ? describe_ratio(change.after / change.before) : "new"});
    if (change.interval) {
      row.push_back(describe_ratio(change.interval->first) + " to " +
                    describe_ratio(change.interval->second));
    } else if (has_intervals(comparison)) {
      row.emplace_back();
    }
    row.emplace_back(describe(change.verdict));
  }
  return table;
}

std::string finding(const Comparison& comparison) {
  const auto most_telling = [&](Verdict verdict) {
    const Change change = std::ranges::max(comparison.changes, {}, [&](const Change& each) {
      const auto [low, high] = std::minmax(each.before, each.after);
      return std::tuple{each.verdict == verdict, each.metric == "health p99",
                        (high + 1) / (low + 1)};
    });
    return fmt::format("{} for {} went from {} to {}", change.metric, change.run,
                       with_unit(change.before, change.unit), with_unit(change.after, change.unit));
  };
  if (comparison.count(Verdict::worse) > 0)
    return "Regression: " + most_telling(Verdict::worse) + ".";
  if (!comparison.is_conclusive) {
    return "Nothing is proved: the files share no loaded run, or AFTER is not valid throughout.";
  }
  if (comparison.count(Verdict::better) > 0)
    return "Improved: " + most_telling(Verdict::better) + ".";
  if (comparison.count(Verdict::unknown) > 0)
    return "Latency could not be compared; see the notes.";
  return "No change stands out from the noise.";
}

std::vector<std::string> notes(const Comparison& comparison) {
  std::vector<std::string> all;
  for (const std::string& note : comparison.notes) all.push_back(note + '.');
  if (comparison.before.is_plain_wrk) {
    all.emplace_back("wrk's percentiles and mean include synthetic samples that it adds itself.");
  }
  if (!has_intervals(comparison)) {
    all.emplace_back(comparison.before.is_plain_wrk
                         ? "With one round only a large change counts; put several outputs in "
                           "each file to get intervals."
                         : "With one round only a large change counts; measure both sides with "
                           "--repeat 5 to get intervals.");
  }
  if (std::ranges::any_of(comparison.changes, &Change::too_few_samples)) {
    all.emplace_back("* Too few samples for this percentile.");
  }
  return all;
}

Table facts_table(const Comparison& comparison) {
  Table table{{{"setting", true}, {"before", true}, {"after", true}}};
  for (const auto facts : {&Comparable::settings, &Comparable::machine}) {
    Facts before = comparison.before.*facts;
    for (const auto& [key, value] : comparison.after.*facts) {
      table.rows.push_back({key, before[key], value});
    }
  }
  return table;
}

}  // namespace

std::string to_text(const Comparison& comparison) {
  std::string text =
      change_table(comparison, true).to_text() + '\n' + wrapped(printable(finding(comparison)));
  for (const std::string& note : notes(comparison)) text += wrapped(printable(note));
  return text;
}

std::string to_markdown(const Comparison& comparison) {
  std::string text = fmt::format("**{}**\n\n{}\n", markdown_escaped(finding(comparison)),
                                 change_table(comparison, false).to_markdown());
  for (const std::string& note : notes(comparison)) text += "- " + markdown_escaped(note) + '\n';
  return text;
}

std::string to_html(const Comparison& comparison) {
  HtmlPage page{"looplab comparison", finding(comparison)};
  page.table(change_table(comparison, false));
  page.notes(notes(comparison));
  page.charts(comparison.after, &comparison.before);
  page.heading("Method and machine");
  page.paragraph(
      "Runs are matched by name. With several rounds a side, figures are geometric means and the "
      "interval is Welch's, on logarithms. A change counts if it is large, or if its interval "
      "excludes zero and it is big enough to matter.");
  page.table(facts_table(comparison));
  return page.finish();
}

}  // namespace looplab::loadtests
