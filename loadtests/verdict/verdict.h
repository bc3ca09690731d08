#pragma once

#include "loadtests/verdict/findings.h"

// The verdict starts as unproven, and only evidence moves it. docs/measuring.md has the rules.

namespace looplab::loadtests {

Judgement judge(const Result& result);

// A demo has no findings, unless its figures cannot be trusted.
Judgement judge_demo(const Result& result);

std::optional<Outage> find_outage(const Result& result);

struct WatchJudgement {
  enum class Reason {
    over_budget,
    has_gap,
    not_watched,
    program_failed,
    only_started,
    still_running,
    within_budget,
    seen
  };

  Outcome outcome;
  Reason reason;
};

// `result.startup` is set once Node was seen, `result.blocking` once its start-up had ended, and
// `result.server_ending` if the program failed by itself.
WatchJudgement judge_watch(const Result& result, const std::vector<watch::Gap>& gaps,
                           std::optional<double> max_stall_ms);

}  // namespace looplab::loadtests
