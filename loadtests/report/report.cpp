#include "loadtests/report/report.h"

#include <fmt/format.h>

#include "common/embedded_file.h"
#include "common/json.h"
#include "common/text.h"
#include "embedded/chart_js.h"
#include "embedded/chart_parts_js.h"
#include "embedded/charts_js.h"
#include "embedded/report_css.h"
#include "embedded/stall_chart_js.h"

namespace looplab::loadtests {
namespace {

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{css}</style>
<noscript><style>.drawn {{ display: none; }}</style></noscript>
</head>
<body>
<main>
<header class="verdict {tone}">
<h1>{headline}</h1>
{subject}</header>
{body}</main>
<script type="application/json" id="series">{data}</script>
<script>{chart_js}</script>
<script type="module">{charts_js}</script>
</body>
</html>
)";

std::string html_list(std::string_view name, const std::vector<std::string>& sentences) {
  if (sentences.empty()) return "";
  std::string html = fmt::format("<ul class=\"{}\">\n", name);
  for (const std::string& sentence : sentences) html += "<li>" + html_escaped(sentence) + "</li>\n";
  return html + "</ul>\n";
}

std::string html_of(const Section& section) {
  std::string html =
      fmt::format("<section{}>\n<h2>{}</h2>\n", section.chart.empty() ? "" : " class=\"drawn\"",
                  html_escaped(section.heading));
  if (!section.text.empty()) html += "<p>" + html_escaped(section.text) + "</p>\n";
  if (!section.chart.empty()) html += fmt::format("<div id=\"{}\"></div>\n", section.chart);
  const std::string table = section.table.to_html();
  return html +
         (section.is_folded ? "<details><summary>Show them</summary>\n" + table + "</details>\n"
                            : table) +
         "</section>\n";
}

}  // namespace

std::string Report::to_text() const {
  std::string text = wrapped(printable(headline));
  const auto add_paragraphs = [&text](const std::vector<std::string>& sentences) {
    if (!sentences.empty()) text += '\n';
    for (const std::string& sentence : sentences) text += wrapped(printable(sentence));
  };
  for (const BlockerList& list : blockers) text += '\n' + list.to_text();
  add_paragraphs(findings);
  if (!table.rows.empty()) text += '\n' + table.to_text();
  add_paragraphs(notes);
  if (startup) text += '\n' + startup->to_text();
  return text;
}

std::string Report::to_markdown() const {
  std::string text = fmt::format("**{}**\n", markdown_escaped(headline));
  const auto add_list = [&text](const std::vector<std::string>& sentences) {
    if (!sentences.empty()) text += '\n';
    for (const std::string& sentence : sentences) text += "- " + markdown_escaped(sentence) + '\n';
  };
  add_list(findings);
  for (const BlockerList& list : blockers) text += '\n' + list.to_markdown();
  if (!table.rows.empty()) text += '\n' + table.to_markdown();
  add_list(notes);
  if (startup) text += '\n' + startup->to_markdown();
  if (!subject.empty()) text += '\n' + markdown_escaped(subject) + '\n';
  return text;
}

std::string Report::to_html() const {
  constexpr const char* kToneNames[] = {"good", "bad", "unsure", "neutral", "harm"};
  std::string body;
  for (const BlockerList& list : blockers) body += list.to_html();
  body += html_list("findings", findings) + table.to_html() + html_list("notes", notes);
  if (chart_data != "[]") {
    body +=
        "<noscript><p class=\"notes\">The charts need scripts, which are off. The tables hold the "
        "figures.</p></noscript>\n";
  }
  for (const Section& section : sections) body += html_of(section);
  if (startup) body += "<h2>Start-up</h2>\n" + startup->to_html();
  return fmt::format(
      fmt::runtime(kPage), fmt::arg("title", html_escaped(title)),
      fmt::arg("css", embedded::report_css()), fmt::arg("tone", kToneNames[static_cast<int>(tone)]),
      fmt::arg("headline", html_escaped(headline)), fmt::arg("body", body),
      fmt::arg("subject", subject.empty() ? "" : "<p>" + html_escaped(subject) + "</p>\n"),
      fmt::arg("data", json_for_script(chart_data)), fmt::arg("chart_js", embedded::chart_js()),
      fmt::arg("charts_js", embedded::bundle({embedded::chart_parts_js(),
                                              embedded::stall_chart_js(), embedded::charts_js()})));
}

}  // namespace looplab::loadtests
