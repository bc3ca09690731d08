#include "loadtests/verdict/blame.h"

#include <algorithm>
#include <cmath>

#include "loadtests/results/samples.h"
#include "loadtests/verdict/blocked_loop.h"
#include "loadtests/verdict/harm.h"

namespace looplab::loadtests {
namespace {

// A probe can wait for the rest of one turn and for all of the next.
bool is_harmful(const Stall& stall, double threshold_ms) {
  return 2 * stall.length_ms > threshold_ms;
}

double longest_stall_ms(const Figures& round) {
  const std::vector<Stall>& stalls = round.health.stalls;
  return stalls.empty() ? 0 : std::ranges::max(stalls, {}, &Stall::length_ms).length_ms;
}

double longest_stall_of_any_round_ms(const Run& run) {
  double longest_ms = 0;
  for (const Figures* round : every_round(run))
    longest_ms = std::max(longest_ms, longest_stall_ms(*round));
  return longest_ms;
}

bool rests_on_stalls(const Figures& round) {
  return 3 * longest_stall_ms(round) > round.health.p99_ms;
}

// How much harm one round held, in each way that there is to count it.
struct Dose {
  bool is_harmed = false;
  double stalls = 0;
  double stalled_ms = 0;
  double p50_ms = 0;
  double p99_ms = 0;
  double unstalled_p99_ms = 0;  // unless stalls account for it
  double errors = 0;            // answers with a failing status
};

Dose dose_of(const Figures& round, double threshold_ms) {
  Dose dose{.is_harmed = is_harmed(round, threshold_ms),
            .p50_ms = round.health.p50_ms,
            .p99_ms = round.health.p99_ms,
            .unstalled_p99_ms = rests_on_stalls(round) ? 0 : round.health.p99_ms};
  for (const Stall& stall : round.health.stalls) {
    if (!is_harmful(stall, threshold_ms)) continue;
    ++dose.stalls;
    dose.stalled_ms += stall.length_ms;
  }
  for (const auto& [cause, count] : round.health.failures) {
    if (cause.starts_with("status")) dose.errors += static_cast<double>(count);
  }
  return dose;
}

std::vector<Dose> doses_of(const Run& run, double threshold_ms) {
  std::vector<Dose> doses;
  for (const Figures* round : every_round(run)) {
    if (run.is_idle() && round->health.down_at_ms) continue;  // a dead server is not at rest
    if (!prober_fell_behind(*round, threshold_ms)) doses.push_back(dose_of(*round, threshold_ms));
  }
  return doses;
}

// Harm all through a load, and none at rest, needs no second look.
bool is_plain(const Run& run, const std::vector<Dose>& loaded, const std::vector<Dose>& rested,
              double threshold_ms) {
  if (std::ranges::any_of(rested, &Dose::is_harmed)) return false;
  double stalls = 0;
  for (const Dose& dose : loaded) stalls += dose.stalls;
  double stalls_at_rest = 0;
  for (const Dose& dose : rested) stalls_at_rest += dose.stalls;
  if (stalls >= kTooManyStallsForChance * (1 + stalls_at_rest)) return true;
  return std::ranges::all_of(loaded, [&](const Dose& dose) {
    const bool is_stalled_throughout =
        dose.stalls >= 2 && dose.stalled_ms > 800 * every_round(run).front()->duration_s;
    const bool is_slow_throughout = dose.stalls == 0 && dose.p50_ms > threshold_ms;
    const bool fails_throughout =
        2 * dose.errors > static_cast<double>(every_round(run).front()->health.sent);
    return is_stalled_throughout || is_slow_throughout || fails_throughout;
  });
}

std::vector<double> gaps_between(std::vector<double> times) {
  std::ranges::sort(times);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(times[i] - times[i - 1]);
  return gaps;
}

// The longest period of which every gap is a multiple: some stalls fall between two rounds.
std::optional<double> period_of(const std::vector<double>& gaps) {
  if (gaps.size() < 2) return std::nullopt;
  for (const double divisor : {1, 2}) {
    const double period = std::ranges::min(gaps) / divisor;
    const auto fits = [period](double gap) {
      return std::abs(std::remainder(gap, period)) < 0.1 * period;
    };
    if (std::ranges::all_of(gaps, fits)) return period;
  }
  return std::nullopt;
}

// By their ends, which are always seen. A stall may have begun before its round did.
std::vector<double> stall_times_s(const Figures& round, double shortest_ms) {
  std::vector<double> times_s;
  for (const Stall& stall : round.health.stalls) {
    if (stall.length_ms > shortest_ms)
      times_s.push_back(round.began_s + (stall.at_ms + stall.length_ms) / 1000);
  }
  return times_s;
}

void append(std::vector<double>& all, const std::vector<double>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

// The run's stalls are evenly spaced, and every one that this predicts missed the rounds at rest.
bool timer_could_explain(const Run& run, const Run& idle, double threshold_ms) {
  std::vector<double> times_s;
  for (const Figures* round : every_round(run))
    append(times_s, stall_times_s(*round, threshold_ms / 2));
  const std::optional<double> period_s = period_of(gaps_between(times_s));
  if (!period_s) return false;
  return std::ranges::none_of(every_round(idle), [&](const Figures* rest) {
    const double from_s = rest->began_s + 0.1 * *period_s;
    const double next_s =
        times_s.front() + std::ceil((from_s - times_s.front()) / *period_s) * *period_s;
    return next_s < rest->began_s + rest->duration_s && !is_harmed(*rest, threshold_ms);
  });
}

// Every round under load was clearly worse than every round at rest.
bool follows_load(const std::vector<Dose>& loaded, const std::vector<Dose>& rested,
                  bool lone_stalls_count) {
  if (loaded.size() < 2 || !std::ranges::all_of(loaded, &Dose::is_harmed)) return false;
  const auto least = [&](double Dose::*way) { return std::ranges::min(loaded, {}, way).*way; };
  const auto is_clearly_more = [&](double Dose::*way) {
    return least(way) > 2 * std::ranges::max(rested, {}, way).*way;
  };
  const bool has_enough_stalls =
      lone_stalls_count ||
      least(&Dose::stalls) * static_cast<double>(loaded.size()) >= kTooManyStallsForChance;
  return (has_enough_stalls &&
          (is_clearly_more(&Dose::stalls) || is_clearly_more(&Dose::stalled_ms))) ||
         (lone_stalls_count && is_clearly_more(&Dose::p99_ms)) || is_clearly_more(&Dose::errors) ||
         (least(&Dose::unstalled_p99_ms) > 0 && is_clearly_more(&Dose::unstalled_p99_ms));
}

// A stall in each round under load could be chance. It is not, if the route's very first request
// stalled too, or if there were enough rounds, since chance does that less than one time in 25.
bool lone_stalls_count(const Result& result, const Run& run, const Run& idle) {
  const double threshold_ms = harm_threshold_ms(result);
  const auto first = std::ranges::find(result.first_requests, run.name, &FirstRequest::route);
  if (first != result.first_requests.end() && first->health.max_ms > threshold_ms) return true;
  return every_round(run).size() >= 3 && every_round(idle).size() >= 2 &&
         !timer_could_explain(run, idle, threshold_ms);
}

// One stall as the first load began, and a later load with none.
bool stalled_only_as_load_began(const Run& run, double threshold_ms) {
  constexpr double kAtOnceMs = 100;
  const std::vector<const Figures*> rounds = every_round(run);
  const auto is_calm = [&](const Figures* round) { return !is_harmed(*round, threshold_ms); };
  const std::vector<Stall>& stalls = rounds.front()->health.stalls;
  return rounds.size() > 1 && std::all_of(rounds.begin() + 1, rounds.end(), is_calm) &&
         dose_of(*rounds.front(), threshold_ms).stalls == 1 &&
         std::ranges::max(stalls, {}, &Stall::length_ms).at_ms < kAtOnceMs;
}

}  // namespace

Blame blame_of(const Result& result, const Run& run) {
  const double threshold_ms = harm_threshold_ms(result);
  const std::vector<Dose> loaded = doses_of(run, threshold_ms);
  if (std::ranges::none_of(loaded, &Dose::is_harmed)) {
    return first_use_stall_ms(result, run) ? Blame::first_use : Blame::no_harm;
  }
  const Run* idle = idle_run_for(result, run);
  const std::vector<Dose> rested = idle ? doses_of(*idle, threshold_ms) : std::vector<Dose>{};
  if (!run.has_load() || rested.empty()) return Blame::not_shown;

  if (is_plain(run, loaded, rested, threshold_ms) ||
      follows_load(loaded, rested, lone_stalls_count(result, run, *idle))) {
    const Figures& first = *every_round(run).front();
    if (first.health.p99_ms <= threshold_ms && loaded.front().errors > 0) return Blame::fails_check;
    const LoopSeemed loop = judge_loop(run, *idle);
    return loop == LoopSeemed::blocked ? Blame::blocks
           : loop == LoopSeemed::free  ? Blame::slows_check
                                       : Blame::blocks_or_slows;
  }
  const bool is_calm_at_rest = std::ranges::none_of(rested, &Dose::is_harmed);
  if (is_calm_at_rest && stalled_only_as_load_began(run, threshold_ms)) return Blame::first_use;
  return first_use_stall_ms(result, run) > 3 * longest_stall_of_any_round_ms(run)
             ? Blame::first_use
             : Blame::not_shown;
}

std::optional<double> first_use_stall_ms(const Result& result, const Run& run) {
  const double threshold_ms = harm_threshold_ms(result);
  const Run* idle = idle_run_for(result, run);
  const double at_rest_ms = idle ? longest_stall_of_any_round_ms(*idle) : 0;
  std::optional<double> longest;
  for (const FirstRequest& first : result.first_requests) {
    if (run.name != first.route && run.name != kMixRun) continue;
    // Had it come within the run, it would have set the p99. And the route does not always do it.
    const double stall_ms = first.health.max_ms - first.health.late_max_ms;
    const bool would_do_harm = stall_ms > threshold_ms + 10 * every_round(run).front()->duration_s;
    const bool is_unusual = first.latency_ms > 2 * run.load.p50_ms.value_or(0);
    if (would_do_harm && is_unusual && stall_ms > 2 * at_rest_ms && !first.health.stalls.empty()) {
      longest = std::max(longest.value_or(0), first.health.max_ms);
    }
  }
  return longest;
}

std::optional<BackgroundStalls> find_background_stalls(const Result& result, const Run& idle) {
  const double threshold_ms = harm_threshold_ms(result);
  double longest_ms = 0;
  for (const Figures* round : every_round(idle)) {
    if (is_harmed(*round, threshold_ms) && rests_on_stalls(*round)) {
      longest_ms = std::max(longest_ms, longest_stall_ms(*round));
    }
  }
  if (longest_ms == 0) return std::nullopt;

  std::vector<double> ends_s;
  std::vector<double> gaps_within_rounds_s;
  double probed_s = 0;
  for (const Run& run : result.runs) {
    if (run.health_url != idle.health_url || (run.has_load() && is_culprit(blame_of(result, run))))
      continue;
    for (const Figures* round : every_round(run)) {
      const std::vector<double> times_s = stall_times_s(*round, longest_ms / 3);
      probed_s += round->duration_s;
      append(ends_s, times_s);
      append(gaps_within_rounds_s, gaps_between(times_s));
    }
  }
  std::optional<double> period_s = period_of(gaps_between(ends_s));
  // A route that blocks makes a timer late, and so shifts it between one round and the next.
  if (!period_s && gaps_within_rounds_s.size() >= 3) {
    period_s = period_of(gaps_within_rounds_s);
    const bool fills_the_rounds =
        period_s && *period_s * static_cast<double>(ends_s.size()) > 0.7 * probed_s;
    if (!fills_the_rounds) period_s.reset();
  }
  return BackgroundStalls{ends_s.size(), longest_ms, period_s};
}

bool needs_retest(const Result& result, const Run& run) {
  const Run* idle = idle_run_for(result, run);
  if (!idle) return false;
  const std::optional<BackgroundStalls> background = find_background_stalls(result, *idle);
  if (run.is_idle()) return background && !background->period_s;
  const bool is_explained = background && background->period_s && every_round(run).size() > 1;
  return blame_of(result, run) == Blame::not_shown && !is_explained;
}

std::size_t count_harmful_stalls(const Run& run, double threshold_ms) {
  double stalls = 0;
  for (const Figures& round : run.rounds) stalls += dose_of(round, threshold_ms).stalls;
  return static_cast<std::size_t>(stalls);
}

}  // namespace looplab::loadtests
