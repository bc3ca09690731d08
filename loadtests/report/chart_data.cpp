#include "loadtests/report/chart_data.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/json.h"
#include "loadtests/report/blocker_words.h"

namespace looplab::loadtests {
namespace {

std::string json_array(const auto& items, const auto& to_json) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(to_json(item));
  return fmt::format("[{}]", fmt::join(texts, ","));
}

// The shape is described in chart_parts.js.
std::string series_json(const ComparableRun& run, std::string_view side) {
  const auto sample = [](const Sample& each) {
    return fmt::format("[{:.0f},{:.3f},{}]", each.at_ms, each.latency_ms, each.failed());
  };
  const auto failure = [](const std::pair<const char*, Sample>& each) {
    return fmt::format(R"([{:.0f},{:.3f},"{}"])", each.second.at_ms, each.second.latency_ms,
                       each.first);
  };
  const auto point = [](const std::pair<double, double>& each) {
    return fmt::format("[{:.4f},{:.3f}]", each.first, each.second);
  };
  const auto trial = [](const Trial& each) {
    return fmt::format("[{},{},{}]", each.rate, each.health_p99_ms, each.problem.empty());
  };
  const auto span = [](const Stall& each) {
    return fmt::format("[{:.0f},{:.0f}]", each.at_ms, each.length_ms);
  };
  const auto blocker = [&](const Blocker& each) {
    return fmt::format(R"({{"name":{},"spans":{}}})", json_string(describe_blocker(each)),
                       json_array(each.spans, span));
  };
  const auto stall = [](const watch::StallEntry& each) {
    return fmt::format(R"([{},{:.0f},{:.0f},{},{},{}])", json_string(each.time), each.at_ms,
                       each.duration_ms, json_string(name_of_cause(each.cause)),
                       json_string(describe_main_blocker(each)),
                       json_string(each.request.value_or("")));
  };
  return fmt::format(
      R"({{"name":{},"side":"{}","isIdle":{},"p99":{},"okPerSecond":{},"roundEnds":[{}],)"
      R"("wasHarmed":{},"budget":{},"failedProbes":{},"failures":{},"silences":{},)"
      R"("samples":{},"percentiles":{},"curve":{},"memory":{},"blockers":{},"stalls":{}}})",
      json_string(run.name), side, run.is_idle, run.p99_ms, run.ok_per_s,
      fmt::join(run.round_ends_ms, ","), run.was_harmed,
      run.budget_ms ? fmt::to_string(*run.budget_ms) : "null", run.failed_probes,
      json_array(run.failures, failure), run.silences, json_array(run.samples, sample),
      json_array(run.percentiles, point), json_array(run.curve, trial),
      json_array(run.memory.samples, point),
      json_array(run.blocking.blockers.value_or(std::vector<Blocker>{}), blocker),
      json_array(run.timeline, stall));
}

}  // namespace

void add_charts(Report& report, const Comparable& side, const Comparable* before) {
  const auto any_has = [&](const auto& holds) { return std::ranges::any_of(side.runs, holds); };
  const std::string what = side.is_plain_wrk ? "Latency" : "Health latency";
  std::vector<Section>& sections = report.sections;
  const std::size_t sections_before = sections.size();
  const auto has_stalls = [](const ComparableRun& run) { return !run.timeline.empty(); };
  if (any_has(has_stalls) || (before && std::ranges::any_of(before->runs, has_stalls))) {
    const bool is_thinned =
        any_has([](const ComparableRun& run) { return run.timeline.size() < run.blocking.stalls; });
    sections.push_back({"Stalls over time",
                        std::string{"Each mark is a stall, at the time when it began. Its colour "
                                    "is its main blocker, and its shape is its cause."} +
                            (is_thinned ? " There are too many to show, so each stretch has its "
                                          "longest for each of those."
                                        : ""),
                        {},
                        "stalls"});
  }
  if (any_has([](const ComparableRun& run) { return !run.memory.samples.empty(); })) {
    sections.push_back({"Memory over time", "The server's resident memory.", {}, "memory"});
  }
  if (any_has([](const ComparableRun& run) { return !run.curve.empty(); })) {
    sections.push_back(
        {"Health against rate", "Each rate that was tried. A cross was not safe.", {}, "curves"});
  }
  if (any_has([](const ComparableRun& run) { return !run.samples.empty(); })) {
    sections.push_back(
        {"Health latency over time",
         "Each probe at the moment it was due, or in a long run the slowest of each stretch. All "
         "panels share one logarithmic scale. A tooth is a silence, in which no probe was "
         "answered: a stall as a client sees it. A dashed upright line starts a new round, and a "
         "red cross along the top is a probe that failed, on a kept connection or a new one.",
         {},
         "timelines"});
  }
  if (any_has([](const ComparableRun& run) { return !run.percentiles.empty(); })) {
    sections.push_back({what + " by percentile", "", {}, "percentiles"});
  }
  if (any_has([](const ComparableRun& run) { return run.ok_per_s > 0 && run.p99_ms > 0; })) {
    sections.push_back({what + " against throughput",
                        "Lower and further right is better, unless probes failed.",
                        {},
                        "throughput"});
  }
  if (sections.size() == sections_before) return;

  std::vector<std::string> series;
  if (before) {
    for (const ComparableRun& run : before->runs) series.push_back(series_json(run, "before"));
  }
  for (const ComparableRun& run : side.runs)
    series.push_back(series_json(run, before ? "after" : ""));
  report.chart_data = fmt::format("[{}]", fmt::join(series, ",\n"));
}

}  // namespace looplab::loadtests
