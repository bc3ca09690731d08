#pragma once

#include "loadtests/results/samples.h"

// Rounds as a probe would see them, for a server whose stalls are known.

namespace looplab::loadtests {

// 100 probes a second. Each takes 1 ms, after waiting for the end of any stall that it falls in.
inline Figures round_with(const std::vector<Stall>& stalls, double began_s = 0,
                          double seconds = 5) {
  std::vector<Sample> samples;
  auto stall = stalls.begin();
  for (int i = 0; i < 100 * seconds; ++i) {
    const double at_ms = 10.0 * i;
    while (stall != stalls.end() && stall->at_ms + stall->length_ms <= at_ms) ++stall;
    const bool waits = stall != stalls.end() && stall->at_ms <= at_ms;
    samples.push_back(
        {at_ms, 1 + (waits ? stall->at_ms + stall->length_ms - at_ms : 0), 0.05, 200});
  }
  Figures round{.health = summarise(samples), .began_s = began_s, .duration_s = seconds};
  round.health.stalls = find_stalls(samples);
  return round;
}

inline Figures loaded(Figures round) {
  round.load = {.connections = 8, .ok_per_s = 100, .ok = 500, .seconds = 5};
  round.recovery = Recovery::recovered;
  return round;
}

}  // namespace looplab::loadtests
