#include "loadtests/verdict/stall_pattern.h"

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

// Some stalls fall between two rounds, so a gap may be several periods long. But most gaps have to
// fit, and most of the stalls that the period predicts have to be there.
std::optional<double> period_of(std::vector<double> times_s, double probed_s) {
  if (times_s.size() < 3) return std::nullopt;
  std::ranges::sort(times_s);
  std::vector<double> gaps_s;
  for (std::size_t i = 1; i < times_s.size(); ++i) gaps_s.push_back(times_s[i] - times_s[i - 1]);
  std::ranges::sort(gaps_s);
  const double period_s = percentile(gaps_s, 25);
  const auto fitting = std::ranges::count_if(gaps_s, [&](double gap_s) {
    return gap_s > period_s / 2 &&
           std::abs(std::remainder(gap_s, period_s)) < kTimerJitter * period_s;
  });
  const bool is_regular = 4 * fitting >= 3 * std::ssize(gaps_s) &&
                          2 * period_s * static_cast<double>(times_s.size()) > probed_s;
  return is_regular ? std::optional{period_s} : std::nullopt;
}

bool was_late_at_rest(const Result& result, const Run& run) {
  if (run.is_idle()) return harmed_figures(result, run) != nullptr;
  // A rest that follows a load may still be paying for it.
  return run.experiment && std::ranges::any_of(run.experiment->pairs, [](const RoundPair& pair) {
           return !pair.load_comes_first && pair.late_at_rest > 0;
         });
}

std::vector<Stall> silences_in(const Result& result, const Figures& round) {
  std::vector<Stall> stalls = round.health.stalls;
  std::erase_if(stalls,
                [&](const Stall& stall) { return stall.length_ms <= shortest_silence_ms(result); });
  return stalls;
}

}  // namespace

// A probe can wait for the rest of one turn and for all of the next, so half the budget matters.
double shortest_silence_ms(const Result& result) {
  return std::max(kShortestStallMs, budget_of(result) / 2);
}

std::size_t count_silences(const Result& result, const Run& run) {
  std::size_t count = 0;
  for (const Figures* round : every_round(run)) {
    if (!is_retest(run, *round)) count += silences_in(result, *round).size();
  }
  return count;
}

std::optional<StallPattern> find_stall_pattern(const Result& result, const Harm& harm) {
  StallPattern pattern;
  std::vector<double> ends_s;  // which are always seen, though a stall may begin between rounds
  double probed_s = 0;
  for (const Run& run : result.runs) {
    if (run.health_url != harm.run->health_url || run.is_blamed) continue;
    pattern.also_at_rest |= was_late_at_rest(result, run);
    for (const Figures* round : every_round(run)) {
      probed_s += round->duration_s;
      StallCount& tally = is_retest(run, *round) ? pattern.later : pattern.shown;
      for (const Stall& stall : silences_in(result, *round)) {
        ends_s.push_back(round->began_s + (stall.at_ms + stall.length_ms) / 1000);
        tally = {tally.count + 1, std::max(tally.longest_ms, stall.length_ms)};
      }
    }
  }
  const double longest_ms = std::max(pattern.shown.longest_ms, pattern.later.longest_ms);
  const bool stalls_explain_p99 = 2 * longest_ms > harm.figures->health.p99_ms;
  if (!stalls_explain_p99) return std::nullopt;
  pattern.period_s = period_of(ends_s, probed_s);
  return pattern;
}

}  // namespace looplab::loadtests
