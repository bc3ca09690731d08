#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loadtests/results/result.h"

// Result files and plain wrk output, brought to one shape for comparing and charting.

namespace looplab::loadtests {

enum class Unit { ms, per_second, percent, count };

struct Metric {
  std::string name;
  Unit unit;
  std::vector<double> rounds;
  bool too_few_samples = false;
};

struct ComparableRun {
  std::string name;
  std::vector<Metric> metrics;
  std::optional<std::string> invalid;  // why
  bool hides_slow_replies = false;

  std::vector<Sample> samples;
  std::vector<std::pair<double, double>> percentiles_ms;
  double p99_ms = 0;
  double ok_per_s = 0;
};

struct Comparable {
  bool is_plain_wrk = false;
  bool is_incomplete = false;
  Facts settings;
  Facts machine;
  std::vector<std::string> notes;
  std::vector<ComparableRun> runs;
};

Comparable comparable_from(const Result& result);

// Takes the text of a result file or of wrk's output. Throws with the cause if it is neither.
Comparable comparable_from_text(std::string_view text);

}  // namespace looplab::loadtests
