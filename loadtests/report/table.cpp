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
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  const std::size_t others =
      std::reduce(widths.begin() + 1, widths.end()) + kGap * (widths.size() - 1);
  widths[0] = std::min(widths[0], std::max(kTerminalWidth, others + kNarrowestName) - others);

  std::string text;
  for (const Row& line : lines) {
    std::string joined;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string cell = printable(shortened(line[i], widths[i]));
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
    for (const std::string& cell : row) text += "| " + markdown_escaped(cell) + ' ';
    text += "|\n";
  }
  return text;
}

std::string Table::to_html() const {
  const auto cell = [this](const char* tag, std::size_t column, std::string_view text) {
    return fmt::format("<{0}{1}>{2}</{0}>", tag, columns[column].is_text ? "" : " class=\"figure\"",
                       html_escaped(text));
  };
  std::string html = "<div class=\"scroll\"><table>\n<thead><tr>";
  for (std::size_t i = 0; i < columns.size(); ++i) html += cell("th", i, columns[i].heading);
  html += "</tr></thead>\n<tbody>\n";
  for (const Row& row : rows) {
    html += "<tr>";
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
