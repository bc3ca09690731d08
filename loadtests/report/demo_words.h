#pragma once

#include "loadtests/results/result.h"

// What a demo shows, or why its figures cannot be trusted.

namespace looplab::loadtests {

// The runs that a demo's findings are about.
struct DemoRuns {
  std::string_view sync, microtask, sliced, pool, worker;
  std::string_view stream;  // which only the json job has
};

struct DownloadRuns {
  std::string_view whole, unpaced, paced;
};

Verdict word_demo(const Result& result, const DemoRuns& names);
Verdict word_downloads(const Result& result, const DownloadRuns& names);

}  // namespace looplab::loadtests
