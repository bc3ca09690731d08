#pragma once

#include "loadtests/verdict/comparable.h"

namespace looplab::loadtests {

enum class Direction {
  within_noise,
  better,
  worse,
  not_proved,  // it changed, but something else may be why
  unknown,     // a side lacks the figure
  control,     // idle is not judged; the others are judged against it
};

struct Change {
  bool has_moved() const { return direction == Direction::better || direction == Direction::worse; }

  std::string run;
  std::string metric;
  Unit unit;
  bool is_key = false;
  std::optional<double> before;  // the mean over rounds: geometric, except for failures
  std::optional<double> after;
  std::optional<std::pair<double, double>> interval;  // 95%, for after / before
  bool too_few_samples = false;
  Direction direction = Direction::within_noise;
};

// How much of a change something other than the server's code could have caused.
struct Drift {
  double ratio = 1;
  double ms = 0;
  bool is_of_busy_machine = false;  // which can cost the load any share of its throughput
};

// One metric's change, by the rules in docs/comparing.md.
Change judge_change(const Metric& before, const Metric& after, Drift drift = {});

}  // namespace looplab::loadtests
