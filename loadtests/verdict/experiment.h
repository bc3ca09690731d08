#pragma once

#include "loadtests/verdict/findings.h"

// The one test that can blame a route.
//
// Each pair of rounds is a bet that the loaded round will be the worse. The evidence starts at 1,
// and is multiplied by 1 + kStake if it is, by 1 - kStake if the other is, and by 1 for a tie.
//
// The times of both rounds are fixed before a coin picks the one to load. So if the load makes no
// difference, the bet is fair whatever else the server does, and a fair bet multiplies its stake by
// N at most 1 time in N, however long it goes on (Ville's inequality). With several suspects, each
// has to reach that many times more.

namespace looplab::loadtests {

// The wait from which a probe counts against a round. It is out of reach of what a load adds to a
// check that is slow anyway.
double late_threshold_ms(const Result& result, const Run& run);

bool is_late(const Sample& sample, double threshold_ms);

// Fills in the pair's counts, from the probes that covered both its rounds.
void count_late_probes(RoundPair& pair, const Figures& probed, double threshold_ms);

bool is_worse_under_load(const RoundPair& pair);
bool is_proved(const Experiment& experiment);

Undecided take_stock(const Run& run);  // whose experiment has proved nothing

}  // namespace looplab::loadtests
