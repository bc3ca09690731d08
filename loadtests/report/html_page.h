#pragma once

#include <string>
#include <vector>

#include "loadtests/report/table.h"
#include "loadtests/verdict/comparable.h"

namespace looplab::loadtests {

// Builds one HTML file that needs no network. All text given to it stays text.
class HtmlPage {
 public:
  HtmlPage(std::string_view title, std::string_view finding);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void notes(const std::vector<std::string>& sentences);
  void table(const Table& table) { body_ += table.to_html(); }

  // Latency over time, by percentile and against throughput. With `before`, it is overlaid.
  void charts(const Comparable& side, const Comparable* before = nullptr);

  std::string finish() const;

 private:
  std::string title_;
  std::string body_;
  std::string chart_data_ = "[]";
};

}  // namespace looplab::loadtests
