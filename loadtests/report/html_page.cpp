#include "loadtests/report/html_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/json.h"
#include "embedded/chart_js.h"
#include "embedded/charts_js.h"
#include "embedded/report_css.h"

namespace looplab::loadtests {
namespace {

// The shape is described in charts.js.
std::string series_json(const ComparableRun& run, std::string_view side) {
  std::vector<std::string> samples;
  for (const Sample& sample : run.samples) {
    samples.push_back(
        fmt::format("[{:.0f},{:.3f},{}]", sample.at_ms, sample.latency_ms, sample.failed()));
  }
  std::vector<std::string> percentiles;
  for (const auto& [percent, ms] : run.percentiles_ms) {
    percentiles.push_back(fmt::format("[{:.4f},{:.3f}]", percent, ms));
  }
  return fmt::format(
      R"({{"name":{},"side":"{}","p99":{},"okPerSecond":{},"samples":[{}],"percentiles":[{}]}})",
      json_string(run.name), side, run.p99_ms, run.ok_per_s, fmt::join(samples, ","),
      fmt::join(percentiles, ","));
}

// Within a script element, only "<" can end the data early.
std::string safe_in_script(std::string_view json) {
  std::string safe;
  for (const char letter : json) safe += letter == '<' ? "\\u003c" : std::string(1, letter);
  return safe;
}

}  // namespace

HtmlPage::HtmlPage(std::string_view title, std::string_view finding)
    : title_{html_escaped(title)},
      body_{fmt::format("<p class=\"kicker\">{}</p>\n<h1>{}</h1>\n", title_,
                        html_escaped(finding))} {}

void HtmlPage::heading(std::string_view text) { body_ += "<h2>" + html_escaped(text) + "</h2>\n"; }

void HtmlPage::paragraph(std::string_view text) { body_ += "<p>" + html_escaped(text) + "</p>\n"; }

void HtmlPage::notes(const std::vector<std::string>& sentences) {
  if (sentences.empty()) return;
  body_ += "<ul class=\"notes\">\n";
  for (const std::string& sentence : sentences)
    body_ += "<li>" + html_escaped(sentence) + "</li>\n";
  body_ += "</ul>\n";
}

void HtmlPage::charts(const Comparable& side, const Comparable* before) {
  std::vector<std::string> series;
  if (before) {
    for (const ComparableRun& run : before->runs) series.push_back(series_json(run, "before"));
  }
  for (const ComparableRun& run : side.runs)
    series.push_back(series_json(run, before ? "after" : ""));
  chart_data_ = safe_in_script(fmt::format("[{}]", fmt::join(series, ",\n")));

  const auto has_samples = [](const ComparableRun& run) { return !run.samples.empty(); };
  if (std::ranges::any_of(side.runs, has_samples)) {
    heading("Health latency over time");
    paragraph(
        "Every probe, at the moment it was due. All panels share one logarithmic scale. "
        "Teeth are stalls, and a red cross is a failed probe.");
    body_ += "<div id=\"timelines\" class=\"panels\"></div>\n";
  }
  const auto has_curve = [](const ComparableRun& run) { return !run.percentiles_ms.empty(); };
  if (!std::ranges::any_of(side.runs, has_curve)) return;
  heading("Latency by percentile");
  body_ += "<div id=\"percentiles\" class=\"chart\"></div>\n";
  heading("Latency against throughput");
  paragraph("Lower and further right is better.");
  body_ += "<div id=\"throughput\" class=\"chart\"></div>\n";
}

std::string HtmlPage::finish() const {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<link rel="icon" href="data:,">
<style>{}</style>
</head>
<body>
<main>
{}</main>
<script type="application/json" id="series">{}</script>
<script>{}</script>
<script type="module">{}</script>
</body>
</html>
)",
                     title_, embedded::report_css(), body_, chart_data_, embedded::chart_js(),
                     embedded::charts_js());
}

}  // namespace looplab::loadtests
