#pragma once

#include "loadtests/report/blocker_list.h"
#include "loadtests/report/table.h"

namespace looplab::loadtests {

enum class Tone { good, bad, unsure, neutral, harm };  // the last is harm with no budget to fail

// A part that only the page has room for.
struct Section {
  std::string heading;
  std::string text;
  Table table;
  std::string chart;       // the id that charts.js draws it by, if it is one
  bool is_folded = false;  // until the reader opens it
};

// A verdict in words, ready for a terminal, a pull request or a page. Each form opens with the
// headline, and all text stays text.
struct Report {
  std::string to_text() const;
  std::string to_markdown() const;
  std::string to_html() const;  // one file, which needs no network

  std::string title;
  Tone tone = Tone::neutral;
  std::string headline;
  std::vector<std::string> findings;
  Table table;
  std::vector<std::string> notes;
  std::vector<BlockerList> blockers;
  std::optional<BlockerList> startup;  // last, so that it is not taken for the cause of anything
  std::string subject;  // what was measured, for a reader who did not type the command
  std::vector<Section> sections;
  std::string chart_data = "[]";
};

}  // namespace looplab::loadtests
