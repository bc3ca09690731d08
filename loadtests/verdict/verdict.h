#pragma once

#include "loadtests/verdict/findings.h"

// The verdict starts as unproven, and only evidence moves it. docs/measuring.md has the rules.

namespace looplab::loadtests {

Judgement judge(const Result& result);

// A demo has no findings, unless its figures cannot be trusted.
Judgement judge_demo(const Result& result);

std::optional<Outage> find_outage(const Result& result);

enum class WatchFinding {
  not_watched,
  over_budget,
  watcher_failed,
  only_started,
  within_budget,
  seen
};

// `result.startup` is set once Node was seen, and `result.blocking` once its start-up had ended.
std::pair<Outcome, WatchFinding> judge_watch(const Result& result,
                                             std::optional<double> max_stall_ms);

}  // namespace looplab::loadtests
