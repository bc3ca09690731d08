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
};

// One metric's change, by the rules in docs/comparing.md.
Change judge_change(const Metric& before, const Metric& after, Drift drift = {});

std::string with_unit(std::optional<double> value, Unit unit);

// "96x lower", "1.05x higher" or "same": every change is worded this one way.
std::string describe_ratio(double before, double after);

// "1.20x to 3.0x lower", or "1.10x lower to 1.30x higher".
std::string describe_interval(std::pair<double, double> ratios);

}  // namespace looplab::loadtests
