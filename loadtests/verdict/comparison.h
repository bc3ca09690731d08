#pragma once

#include "loadtests/verdict/comparable.h"

namespace looplab::loadtests {

enum class Verdict { better, worse, within_noise, unknown };

struct Change {
  std::string run;
  std::string metric;
  Unit unit;
  double before;  // the mean over rounds: geometric, except for failures
  double after;
  std::optional<std::pair<double, double>> interval;  // 95%, for after / before
  bool too_few_samples = false;
  Verdict verdict = Verdict::within_noise;
};

struct Comparison {
  std::size_t count(Verdict verdict) const;

  Comparable before;
  Comparable after;
  std::vector<Change> changes;
  std::vector<std::string> notes;
  bool is_conclusive = false;  // some load can be judged, and none in `after` is invalid
};

Comparison compare(Comparable before, Comparable after);

// One metric's change, by the rules in docs/comparing.md.
Change judge(const Metric& before, const Metric& after);

}  // namespace looplab::loadtests
