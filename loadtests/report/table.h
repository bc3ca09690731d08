#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace looplab::loadtests {

// Cells are plain text; each form escapes them in its own way.
struct Table {
  struct Column {
    std::string heading;      // may hold one '\n', where a terminal breaks it in two
    bool is_text = false;     // figures are set to the right
    bool is_verdict = false;  // a page colours it by its word
  };

  // A row with one cell is a heading for those below it.
  // Cuts the start off the first column where that is what it takes to fit 80 columns.
  std::string to_text() const;
  std::string to_markdown() const;
  std::string to_html() const;

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

std::string html_escaped(std::string_view text);
std::string markdown_escaped(std::string_view text);

}  // namespace looplab::loadtests
