#pragma once

#include "loadtests/verdict/verdict.h"

namespace looplab::loadtests {

std::string describe(const watch::Gap& gap);  // whole sentences, but for the first capital

// `limit_ms` is the budget, or with none the threshold.
Verdict word_watch_verdict(const Result& result, const WatchJudgement& judgement,
                           const std::vector<watch::Gap>& gaps, double limit_ms);

}  // namespace looplab::loadtests
