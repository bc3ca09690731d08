#pragma once

#include "loadtests/verdict/blame.h"

// What was found, in words. Each answer is one or more whole sentences, unless it says otherwise.

namespace looplab::loadtests {

// That the server died or stayed unwell, and when.
std::optional<std::string> describe_outage(const Result& result);

std::string describe_blamed_route(const Result& result, const Run& run, Blame blame);

// Harm that no route is shown to cause, on the health check of `run`.
std::string describe_unblamed_harm(const Result& result, const Run& run);

// A phrase, such as "/login and /cart at 20 a second, for 5 s each".
std::string describe_load(const Result& result);

std::string describe_safe_rate(const Run& run);

// What else a reader must know about the figures.
std::vector<std::string> notes_on(const Result& result);

}  // namespace looplab::loadtests
