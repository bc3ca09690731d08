#pragma once

#include <string>
#include <vector>

#include "loadtests/report/table.h"
#include "loadtests/results/result.h"

namespace looplab::loadtests {

// A result put into words, ready for a terminal or a page.
struct ResultReport {
  std::string to_text() const;
  std::string to_html() const;

  const Result& result;
  Table table;
  std::vector<std::string> findings;  // the first is the headline
  std::vector<std::string> notes;
};

// The runs that the demo's findings are about.
struct DemoRuns {
  std::string_view sync, microtask, sliced, pool, worker;
};

ResultReport demo_report(const Result& result, const DemoRuns& names);
ResultReport run_report(const Result& result);

}  // namespace looplab::loadtests
