#include "loadtests/report/result_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "loadtests/report/blocker_words.h"
#include "loadtests/report/chart_data.h"
#include "loadtests/results/samples.h"
#include "loadtests/results/wording.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/stall_pattern.h"
#include "loadtests/verdict/thresholds.h"
#include "loadtests/verdict/verdict.h"

namespace looplab::loadtests {
namespace {

std::string percentile_cell(const ProbeFigures& probe, int percent) {
  const double ms = percent == 50 ? probe.p50_ms : probe.p99_ms;
  return format_figure(ms) + (has_enough_samples(probe, percent) ? "" : "*");
}

std::string load_cell(const Run& run, std::optional<double> figure) {
  return run.has_load() && figure ? format_figure(*figure) : "-";
}

Section probes_section(const Result& result) {
  Table table{{{"probe", true},
               {"sent"},
               {"failed"},
               {"p50 ms"},
               {"p99 ms"},
               {"max ms"},
               {"slower than 1 s"},
               {"silences"}}};
  for (const Run& run : result.runs) {
    table.rows.push_back({run.name});
    for (const auto& [kind, probe] : run.probes()) {
      if (probe->sent == 0) continue;
      table.rows.push_back({kind, format_count(probe->sent), format_count(probe->failed),
                            percentile_cell(*probe, 50), percentile_cell(*probe, 99),
                            format_figure(probe->max_ms), format_count(probe->slower_than_1s),
                            probe == &run.health ? format_count(count_silences(result, run)) : ""});
    }
  }
  return {"Every probe",
          fmt::format("Health probes use connections that were opened beforehand. A fresh probe "
                      "opens a new one each time and gives up after {:g} s, as Kubernetes does. A "
                      "silence is a time of over {:g} ms in which no probe was answered. A star "
                      "marks a percentile from too few samples.",
                      result.liveness_probe.timeout_s, shortest_silence_ms(result)),
          table, "", result.runs.size() > kManyRoutes};
}

Section trials_section(const Result& result) {
  Table table{{{"a second"}, {"ok per s"}, {"health p99 ms"}, {"load p99 ms"}, {"found", true}}};
  for (const Run& run : result.runs) {
    if (!run.curve.empty()) table.rows.push_back({run.name});
    for (const Trial& trial : run.curve) {
      table.rows.push_back({format_rate(trial.rate), format_figure(trial.ok_per_s),
                            format_figure(trial.health_p99_ms), format_figure(trial.load_p99_ms),
                            trial.problem.empty() ? "safe" : trial.problem});
    }
  }
  return {"Every rate tried", "", table};
}

Section wrk_section(const Result& result) {
  Table table{{{"load", true},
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
                          format_count(wrk.left_out), format_figure(run.health.max_ms)});
  }
  return {
      "What wrk alone would have said",
      "wrk times the loaded route, not the health check. It leaves out replies slower than 2 s, "
      "counts one that never comes as nothing, and adds synthetic samples to its percentiles.",
      table};
}

Section worst_stalls_section(const Result& result) {
  constexpr std::size_t kMostStallsShown = 10;
  std::vector<watch::StallEntry> stalls = result.timeline;
  std::ranges::stable_sort(stalls, std::greater{}, &watch::StallEntry::duration_ms);
  stalls.resize(std::min(stalls.size(), kMostStallsShown));
  Table table{{{"began (UTC)", true},
               {"length"},
               {"request", true},
               {"blocker", true},
               {"cause", true},
               {"process"}}};
  for (const watch::StallEntry& stall : stalls) {
    table.rows.push_back({replace_all(stall.time.substr(0, stall.time.find('.')), "T", " "),
                          (stall.is_ongoing ? "over " : "") + format_ms(stall.duration_ms),
                          stall.request.value_or("-"), describe_main_blocker(stall),
                          name_of_cause(stall.cause), std::to_string(stall.pid)});
  }
  return {"The worst stalls", "", table};
}

Section method_section(const Result& result) {
  Table table{{{"setting", true}, {"value", true}}, {{"measured at", result.measured_at}}};
  for (const Facts* facts : {&result.settings, &result.machine}) {
    for (const auto& [key, value] : *facts) table.rows.push_back({key, value});
  }
  return {"Method and machine",
          "While a route is loaded, the health check is asked on a fixed schedule that does not "
          "wait for answers, and each probe is timed from when it was due. One that gets an error "
          "status or no answer has failed, and still counts with the time it waited. The machine "
          "is the one that did the measuring.",
          table};
}

std::string describe_subject(const Result& result) {
  std::vector<std::string> routes;
  for (const Run& run : result.runs) {
    if (run.has_load()) routes.push_back(run.name);
  }
  if (routes.size() >= kManyRoutes) routes = {counted(routes.size(), "route")};
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("{}{}: {}", text.empty() ? "" : " · ", name, value);
  };
  add("Server", server_of(result));
  add("Command", result.command);
  add("Loaded", fmt::to_string(fmt::join(routes, ", ")));
  return text;
}

Report report_with(const Result& result, Table table) {
  constexpr Tone kTones[] = {Tone::unsure, Tone::neutral, Tone::good, Tone::bad};  // by Outcome
  const Verdict& verdict = result.verdict;
  Report report{"looplab latency report", kTones[static_cast<int>(verdict.outcome)],
                verdict.headline,         verdict.findings,
                std::move(table),         verdict.notes,
                blocker_lists(result),    startup_list(result),
                describe_subject(result)};
  const auto is_starred = [](const std::vector<std::string>& row) {
    return std::any_of(row.begin() + 1, row.end(), [](auto& cell) { return cell.ends_with('*'); });
  };
  if (std::ranges::any_of(report.table.rows, is_starred)) {
    report.notes.emplace_back("* Too few samples for this percentile; run for longer.");
  }
  Comparable drawn = comparable_from(result);
  std::erase_if(drawn.runs, [&](const ComparableRun& run) {
    return result.find(run.name) && is_folded(result, *result.find(run.name));
  });
  add_charts(report, drawn);
  for (const auto section_of :
       {worst_stalls_section, trials_section, probes_section, wrk_section, method_section}) {
    if (Section section = section_of(result); !section.table.rows.empty())
      report.sections.push_back(std::move(section));
  }
  return report;
}

}  // namespace

Report demo_report(const Result& result) {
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
                          percentile_cell(run.ready, 50), load_cell(run, run.load.ok_per_s),
                          format_count(run.load.failed), format_count(run.failed_probes())});
    if (run.memory) table.rows.back().push_back(format_figure(run.memory->peak_mb));
  }
  if (result.runs.front().memory) table.columns.push_back({"peak\nMB"});
  return report_with(result, table);
}

Report download_report(const Result& result) {
  Table table{{{"download", true},
               {"peak\nmemory MB"},
               {"first byte\np50 ms"},
               {"health\np99 ms"},
               {"finished\ndownloads"},
               {"failed\ndownloads"},
               {"failed\nprobes"}}};
  for (const Run& run : result.runs) {
    table.rows.push_back({run.name, format_figure(run.memory.value_or(Memory{}).peak_mb),
                          load_cell(run, run.load.first_byte_p50_ms),
                          percentile_cell(run.health, 99), format_count(run.load.ok),
                          format_count(run.load.failed), format_count(run.failed_probes())});
  }
  Report report = report_with(result, table);
  // The readers' pace is the demo's own choice.
  std::erase_if(report.sections, [](const Section& each) { return each.chart == "throughput"; });
  return report;
}

Report watch_report(const Result& result) {
  Report report = report_with(result, {});
  report.title = "looplab stall report";
  const bool saw_harm = result.blocking.has_stalls() || !result.pool_use.pools.empty();
  if (report.tone == Tone::neutral && saw_harm) report.tone = Tone::harm;
  report.sections.back().text =
      "A stall is one turn of a process's event loop that took too long. Its time goes to the "
      "innermost line of the program's own code, as its stack was sampled, unless the process was "
      "only short of a CPU.";
  return report;
}

Report run_report(const Result& result) {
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
  for (const Run& run : result.runs) {
    if (run.is_idle()) runs.push_back(&run);
  }
  Table folded = table;
  double folded_p99_ms = 0;
  double briefest_s = INFINITY;
  for (const Run* run : runs) {
    if (is_folded(result, *run)) {
      folded_p99_ms = std::max(folded_p99_ms, run->health.p99_ms);
      briefest_s = std::min(briefest_s, run->planned_s());
    }
    (is_folded(result, *run) ? folded : table)
        .rows.push_back({run->name, percentile_cell(run->health, 50),
                         percentile_cell(run->health, 99), format_figure(run->health.max_ms),
                         format_count(run->failed_probes()), load_cell(*run, run->load.ok_per_s),
                         load_cell(*run, run->load.p50_ms), load_cell(*run, run->load.p99_ms),
                         run->has_load() ? format_count(run->load.failed) : "-"});
  }
  Report report = report_with(result, table);
  if (report.tone == Tone::neutral && !std::holds_alternative<Calm>(judge(result).findings.front()))
    report.tone = Tone::harm;
  if (folded.rows.empty()) return report;
  const std::string summary =
      fmt::format("{} did no harm in {:g} s of load or more: health p99 was at most {} under each.",
                  counted(folded.rows.size(), "route"), briefest_s, format_ms(folded_p99_ms));
  report.notes.insert(report.notes.begin(), summary);
  report.sections.insert(report.sections.begin(), {"The other routes", "", folded, "", true});
  return report;
}

}  // namespace looplab::loadtests
