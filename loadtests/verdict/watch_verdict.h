#pragma once

#include "loadtests/results/result.h"

namespace looplab::loadtests {

struct WatchLimits {
  double threshold_ms = 0;
  std::optional<double> max_stall_ms;
};

// `result.startup` is set once Node was seen, and `result.blocking` once its start-up had ended.
Verdict judge_watch(const Result& result, const WatchLimits& limits);

}  // namespace looplab::loadtests
