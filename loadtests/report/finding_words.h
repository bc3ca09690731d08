#pragma once

#include "loadtests/verdict/verdict.h"

// From what was found to the sentences that a result saves, and that every report shows.

namespace looplab::loadtests {

Verdict word_verdict(const Result& result, const Judgement& judgement);

Verdict word_watch_verdict(const Result& result, std::pair<Outcome, WatchFinding> judgement,
                           double limit_ms);

// The headline that begins with the outcome's word.
std::string headline_for(Outcome outcome, std::string_view reason);

}  // namespace looplab::loadtests
