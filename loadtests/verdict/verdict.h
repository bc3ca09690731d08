#pragma once

#include "loadtests/results/result.h"

// The verdict starts as unproven, and only evidence moves it. docs/measuring.md has the rules.

namespace looplab::loadtests {

Verdict judge(const Result& result);

// The runs that a demo's findings are about.
struct DemoRuns {
  std::string_view sync, microtask, sliced, pool, worker;
  std::string_view stream;  // which only the json job has
};

struct DownloadRuns {
  std::string_view whole, unpaced, paced;
};

Verdict judge_demo(const Result& result, const DemoRuns& names);
Verdict judge_downloads(const Result& result, const DownloadRuns& names);

// Sets the outcome, and the headline that begins with its word.
void conclude(Verdict& verdict, Outcome outcome, std::string_view reason);

}  // namespace looplab::loadtests
