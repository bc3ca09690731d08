#include "loadtests/report/result_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/text.h"
#include "loadtests/report/html_page.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/comparison.h"
#include "loadtests/verdict/judgement.h"
#include "loadtests/verdict/liveness.h"

namespace looplab::loadtests {
namespace {

std::string percentile_cell(const ProbeFigures& probe, int percent) {
  const double ms = percent == 50 ? probe.p50_ms : probe.p99_ms;
  return format_figure(ms) + (has_enough_samples(probe, percent) ? "" : "*");
}

std::string slow_share(const ProbeFigures& probe) {
  const double share = static_cast<double>(probe.slower_than_1s) / static_cast<double>(probe.sent);
  return fmt::format("{:.{}f}%", 100 * share, share > 0 && share < 0.01 ? 2 : 0);
}

std::string throughput_cell(const Run& run) {
  return !run.has_load() ? "-" : format_figure(run.load.ok_per_s);
}

// To two digits, which is all that a ratio of two tails is good for.
std::string times(double ratio) {
  if (ratio < 100) return fmt::format("{:.{}f} times", ratio, ratio < 10 ? 1 : 0);
  return fmt::format("about {} times", format_figure(std::stod(fmt::format("{:.2g}", ratio))));
}

std::vector<std::string> notes_on(const Result& result, const Table& table) {
  std::vector<std::string> notes;
  for (const Run& run : result.runs) {
    if (const auto reason = why_invalid(run)) {
      notes.push_back(fmt::format("{} is not a valid measurement: {}.", run.name, *reason));
    }
    for (const std::string& caution : cautions(run)) {
      notes.push_back(fmt::format("{}: {}.", run.name, caution));
    }
  }
  if (!result.stopped_early.empty())
    notes.push_back("Stopped early: " + result.stopped_early + '.');
  const auto is_marked = [](const std::vector<std::string>& row) {
    return std::any_of(row.begin() + 1, row.end(), [](auto& cell) { return cell.ends_with('*'); });
  };
  if (std::ranges::any_of(table.rows, is_marked)) {
    notes.emplace_back("* Too few samples for this percentile; run for longer.");
  }
  return notes;
}

std::string run_finding(const Result& result) {
  for (const FirstRequest& first : result.first_requests) {
    if (!first.problem.empty())
      return fmt::format("No load was sent, because of {}: {}.", first.route, first.problem);
  }
  const std::vector<const Run*> ranked = ranked_by_harm(result);
  if (ranked.empty()) return "Only the idle server could be measured.";
  const Run& worst = *ranked.front();
  if (!worst.has_load()) {
    return fmt::format("Health p99 was {}. looplab only probed, and did not see the load.",
                       format_ms(worst.health.p99_ms));
  }
  const ProbeFigures& idle = result.runs.front().health;
  if (const auto reason = why_invalid(worst); reason && worst.health.max_ms < 1000) {
    return fmt::format("Nothing is proved about {}: {}.", worst.name, *reason);
  }
  std::string harm = fmt::format("health p99 was {}, against {} idle",
                                 format_ms(worst.health.p99_ms), format_ms(idle.p99_ms));
  if (worst.health.failed > 0) {
    harm += fmt::format(", and {} of {} probes failed", worst.health.failed, worst.health.sent);
  }
  const Change change = judge({"", Unit::ms, {idle.p99_ms}}, {"", Unit::ms, {worst.health.p99_ms}});
  if (ranked.size() == 1) return fmt::format("Under load on {}, {}.", worst.name, harm);
  if (change.verdict != Verdict::worse && worst.health.failed == 0) {
    return fmt::format("No route stands out: at worst, under load on {}, {}.", worst.name, harm);
  }
  return fmt::format("{} does the most harm: under its load, {}.", worst.name, harm);
}

Table probe_table(const Result& result) {
  Table table{{{"run", true},
               {"probe", true},
               {"sent"},
               {"failed"},
               {"p50 ms"},
               {"p99 ms"},
               {"max ms"},
               {"slower than 1 s"}}};
  for (const Run& run : result.runs) {
    std::string name = run.name;
    for (const auto& [kind, probe] :
         {std::pair{"health, open connections", &run.health},
          std::pair{"health, fresh connections", &run.fresh}, std::pair{"ready", &run.ready}}) {
      if (probe->sent == 0) continue;
      table.rows.push_back({std::exchange(name, ""), kind, std::to_string(probe->sent),
                            std::to_string(probe->failed), percentile_cell(*probe, 50),
                            percentile_cell(*probe, 99), format_figure(probe->max_ms),
                            slow_share(*probe)});
    }
  }
  return table;
}

Table wrk_table(const Result& result) {
  Table table{{{"run", true},
               {"URL", true},
               {"wrk p50 ms"},
               {"wrk p99 ms"},
               {"wrk max ms"},
               {"replies left out"},
               {"health max ms"}}};
  for (const Run& run : result.runs) {
    if (!run.load.wrk) continue;
    const WrkLatency& wrk = *run.load.wrk;
    const auto cell = [&](double ms) { return wrk.max_ms > 0 ? format_figure(ms) : "none"; };
    table.rows.push_back({run.name, run.url, cell(wrk.p50_ms), cell(wrk.p99_ms), cell(wrk.max_ms),
                          std::to_string(wrk.left_out), format_figure(run.health.max_ms)});
  }
  return table;
}

Table facts_table(const Result& result) {
  Table table{{{"setting", true}, {"value", true}}, {{"measured at", result.measured_at}}};
  for (const Facts* facts : {&result.settings, &result.machine}) {
    for (const auto& [key, value] : *facts) table.rows.push_back({key, value});
  }
  return table;
}

}  // namespace

ResultReport demo_report(const Result& result, const DemoRuns& names) {
  Table table{{{"mode", true},
               {"health\np50 ms"},
               {"health\np99 ms"},
               {"health\nmax ms"},
               {"ready\np50 ms"},
               {"jobs\nper s"},
               {"failed\njobs"},
               {"failed\nprobes"}}};
  for (const Run& run : result.runs) {
    table.rows.push_back({run.name, percentile_cell(run.health, 50),
                          percentile_cell(run.health, 99), format_figure(run.health.max_ms),
                          percentile_cell(run.ready, 50), throughput_cell(run),
                          std::to_string(run.load.failed), std::to_string(run.failed_probes())});
  }
  const Run& sync = *result.find(names.sync);
  const Run& pool = *result.find(names.pool);
  const Run& worker = *result.find(names.worker);
  const auto p99 = [&](std::string_view mode) {
    return format_ms(result.find(mode)->health.p99_ms);
  };
  std::vector<std::string> findings = {
      fmt::format("With the job on the loop, health p99 was {}: {} the {} with the same job on "
                  "worker threads.",
                  p99(names.sync), times(sync.health.p99_ms / worker.health.p99_ms),
                  p99(names.worker)),
      fmt::format("Awaiting between steps ({}) left it at {}; yielding to I/O between "
                  "them ({}) made it {}.",
                  names.microtask, p99(names.microtask), names.sliced, p99(names.sliced)),
      fmt::format("In libuv's shared pool it was {}, while /ready, whose file read shares that "
                  "pool, typically took {} against {} with {}.",
                  p99(names.pool), format_ms(pool.ready.p50_ms), format_ms(worker.ready.p50_ms),
                  names.worker),
  };
  if (has_invalid_run(result)) {
    findings = {"The modes cannot be compared, because not all of them did the work."};
  }
  return {result, table, std::move(findings), notes_on(result, table)};
}

ResultReport run_report(const Result& result) {
  Table table{{{"route", true},
               {"health\np50 ms"},
               {"health\np99 ms"},
               {"health\nmax ms"},
               {"failed\nprobes"},
               {"ok\nper s"},
               {"load\np50 ms"},
               {"load\np99 ms"},
               {"failed\nload"}}};
  std::vector<const Run*> runs = ranked_by_harm(result);
  std::vector<std::string> findings = {run_finding(result)};
  for (const Run* run : runs) {
    if (run->safe_rate) {
      findings.push_back(
          fmt::format("{} is safe up to {} a second.", run->name, format_rate(*run->safe_rate)));
    }
    findings.push_back(run->name + ": " + describe_liveness(*run));
  }
  for (const Run& run : result.runs) {
    if (run.is_idle()) runs.push_back(&run);
  }
  const auto cell = [](std::optional<double> ms) { return ms ? format_figure(*ms) : "-"; };
  for (const Run* run : runs) {
    table.rows.push_back({run->name, percentile_cell(run->health, 50),
                          percentile_cell(run->health, 99), format_figure(run->health.max_ms),
                          std::to_string(run->failed_probes()), throughput_cell(*run),
                          cell(run->load.p50_ms), cell(run->load.p99_ms),
                          run->has_load() ? std::to_string(run->load.failed) : "-"});
  }
  return {result, table, std::move(findings), notes_on(result, table)};
}

std::string ResultReport::to_text() const {
  std::string text = table.rows.empty() ? "" : table.to_text() + '\n';
  for (const std::string& finding : findings) text += wrapped(printable(finding));
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += wrapped(printable(note));
  return text;
}

std::string ResultReport::to_html() const {
  HtmlPage page{"looplab latency report", findings.front()};
  for (std::size_t i = 1; i < findings.size(); ++i) page.paragraph(findings[i]);
  page.table(table);
  page.notes(notes);
  page.charts(comparable_from(result));

  page.heading("Every probe");
  page.paragraph(
      "1 s is Kubernetes' default probe timeout. A star marks a percentile from too few samples.");
  page.table(probe_table(result));

  page.heading("What wrk alone would have said");
  page.paragraph(
      "wrk times the loaded route, not the health check. It leaves out replies slower than 2 s, "
      "counts one that never comes as nothing, and adds synthetic samples to its percentiles.");
  page.table(wrk_table(result));

  page.heading("Method and machine");
  page.paragraph(
      "wrk keeps a fixed number of requests in flight on one route at a time. Meanwhile the health "
      "check is asked 100 times a second over connections opened beforehand, and once a second "
      "over a fresh one. The schedule does not wait for answers, and each probe is timed from when "
      "it was due. One that gets an error status or no answer has failed, and still counts with "
      "the time it waited. The machine is the one that did the measuring.");
  page.table(facts_table(result));
  return page.finish();
}

}  // namespace looplab::loadtests
