#include "loadtests/report/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "common/text.h"

namespace looplab::loadtests {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kTerminalWidth = 80;
constexpr std::size_t kGap = 2;
constexpr std::size_t kNarrowestName = 12;

std::string shortened(const std::string& cell, std::size_t width) {
  return cell.size() <= width ? cell : ".." + cell.substr(cell.size() - width + 2);
}

}  // namespace

std::string Table::to_text() const {
  std::vector<Row> lines(2);
  for (const Column& column : columns) {
    const std::vector<std::string_view> parts = split(column.heading, '\n');
    lines[0].emplace_back(parts.size() > 1 ? parts.front() : "");
    lines[1].emplace_back(parts.back());
  }
  lines.insert(lines.end(), rows.begin(), rows.end());

  std::vector<std::size_t> widths(columns.size());
  for (const Row& line : lines) {
    if (line.size() == 1) continue;
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  const std::size_t others =
      std::reduce(widths.begin() + 1, widths.end()) + kGap * (widths.size() - 1);
  widths[0] = std::min(widths[0], std::max(kTerminalWidth, others + kNarrowestName) - others);

  std::string text;
  for (const Row& line : lines) {
    std::string joined;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string cell =
          printable(shortened(line[i], line.size() == 1 ? kTerminalWidth : widths[i]));
      joined += columns[i].is_text ? fmt::format("{:<{}}", cell, widths[i])
                                   : fmt::format("{:>{}}", cell, widths[i]);
      joined.append(kGap, ' ');
    }
    joined.erase(joined.find_last_not_of(' ') + 1);
    if (!joined.empty()) text += joined + '\n';
  }
  return text;
}

std::string Table::to_markdown() const {
  std::string headings;
  std::string rule;
  for (const Column& column : columns) {
    headings += "| " + markdown_escaped(column.heading) + ' ';
    rule += column.is_text ? "|:--" : "|--:";
  }
  std::string text = headings + "|\n" + rule + "|\n";
  for (const Row& row : rows) {
    for (const std::string& cell : row) {
      text +=
          fmt::format("| {0}{1}{0} ", row.size() == 1 ? "**" : "", markdown_escaped(trimmed(cell)));
    }
    text += "|\n";
  }
  return text;
}

// On a narrow screen each row becomes a card, and each cell then shows its own heading.
std::string Table::to_html() const {
  if (rows.empty()) return "";
  const auto cell = [this](const char* tag, std::size_t column, std::string_view text) {
    const Column& about = columns[column];
    const std::string marker =
        about.is_verdict ? fmt::format(" data-verdict=\"{}\"", html_escaped(text)) : "";
    return fmt::format("<{0} class=\"{1}\" data-heading=\"{2}\"{3}>{4}</{0}>", tag,
                       about.is_text ? "text" : "figure", html_escaped(about.heading), marker,
                       html_escaped(text));
  };
  std::string html = "<div class=\"scroll\"><table>\n<thead><tr>";
  for (std::size_t i = 0; i < columns.size(); ++i) html += cell("th", i, columns[i].heading);
  html += "</tr></thead>\n<tbody>\n";
  for (const Row& row : rows) {
    html += row.size() == 1 ? "<tr class=\"group\">" : "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) html += cell("td", i, row[i]);
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string html_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view{"<>&\"'"}.find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

std::string markdown_escaped(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (letter == '<') {
      escaped += "&lt;";
      continue;
    }
    if (std::string_view{"\\`*_[]|&~$"}.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace looplab::loadtests
