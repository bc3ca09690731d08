#pragma once

#include "loadtests/verdict/verdict.h"

// From what was found to the sentences that a result saves, and that every report shows.

namespace looplab::loadtests {

Verdict word_verdict(const Result& result, const Judgement& judgement);

// The headline that begins with the outcome's word.
std::string headline_for(Outcome outcome, std::string_view reason);

}  // namespace looplab::loadtests
