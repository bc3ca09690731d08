#include "loadtests/verdict/blockers_by_run.h"

#include <algorithm>
#include <set>

#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"
#include "watch/ranking.h"

namespace looplab::loadtests {
namespace {

using watch::identity_of;
using watch::LoopStall;

constexpr double kPoolReportS = 0.5;  // an agent tells of a pool this long afterwards, at most

// The stalls of some steps of a measurement, cut to fit them, and with the steps laid end to end.
struct Excerpt {
  void add_step(const std::vector<LoopStall>& all, double from_ms, double step_ms) {
    for (const LoopStall& stall : all) {
      const double begin_ms = std::max(stall.at_ms - from_ms, 0.0);
      const double end_ms = std::min(stall.at_ms + stall.length_ms - from_ms, step_ms);
      if (end_ms <= begin_ms) continue;
      LoopStall& part = stalls.emplace_back(stall);
      static_cast<Stall&>(part) = {length_ms + begin_ms, end_ms - begin_ms};
      for (Blocker& blocker : part.blockers) blocker.blocked_ms *= part.length_ms / stall.length_ms;
    }
    length_ms += step_ms;
  }

  Blocking ranked() const { return watch::rank_blockers(stalls, length_ms); }

  std::vector<LoopStall> stalls;
  double length_ms = 0;
};

// A freeze belongs to the step in which it was found, for as long as it was then probed.
void add_step(Excerpt& excerpt, const Result& result, const Figures& step,
              const std::vector<LoopStall>& stalls) {
  const double frozen_until_s = step.frozen_at_s + result.liveness_probe.time_to_restart_s();
  excerpt.add_step(stalls, to_ms(result.began) + 1000 * step.began_s,
                   1000 * (step.recovery == Recovery::frozen ? frozen_until_s : step.duration_s));
}

Excerpt excerpt_for(const Result& result, const Run& run, std::vector<LoopStall> stalls) {
  // Short stalls are told only where they added up to harm.
  if (!harmed_figures(result, run)) {
    std::erase_if(stalls, [](const Stall& stall) { return stall.length_ms < kUsualBudgetMs; });
  }
  Excerpt excerpt;
  for (const Figures& round : run.rounds) add_step(excerpt, result, round, stalls);
  // The pairs of an experiment are partly at rest, and so say less than the planned rounds do.
  for (const Figures& round : run.retests) {
    if ((run.is_idle() && is_harmed(round, budget_of(result))) ||
        round.recovery == Recovery::frozen)
      add_step(excerpt, result, round, stalls);
  }
  return excerpt;
}

// Those that take about as much of the time at rest as they do under the load.
std::set<std::string> background_blockers(const Blocking& loaded, const Blocking& idle) {
  std::set<std::string> background;
  for (const Blocker& at_rest : *idle.blockers) {
    const auto same = std::ranges::find(*loaded.blockers, identity_of(at_rest), identity_of);
    if (same != loaded.blockers->end() &&
        same->blocked_ms / loaded.watched_ms < 4 * at_rest.blocked_ms / idle.watched_ms) {
      background.insert(identity_of(at_rest));
    }
  }
  return background;
}

}  // namespace

void add_blockers(Result& result, const std::vector<LoopStall>& stalls) {
  for (FirstRequest& first : result.first_requests) {
    if (first.problem.empty() && !stalled_on_first_use(result, first)) continue;
    Excerpt excerpt;
    add_step(excerpt, result, first, stalls);
    first.blocking = excerpt.ranked();
  }
  for (Run& run : result.runs) {
    Excerpt excerpt = excerpt_for(result, run, stalls);
    if (const Run* idle = idle_run_for(result, run); idle && run.has_load()) {
      const std::set<std::string> background =
          background_blockers(excerpt.ranked(), excerpt_for(result, *idle, stalls).ranked());
      const auto is_background = [&](const Blocker& blocker) {
        return background.contains(identity_of(blocker));
      };
      for (LoopStall& stall : excerpt.stalls) {
        for (const Blocker& share : stall.blockers) {
          if (is_background(share)) stall.length_ms -= share.blocked_ms;
        }
        if (std::erase_if(stall.blockers, is_background) > 0 && stall.length_ms < kUsualBudgetMs)
          stall.length_ms = 0;
      }
      std::erase_if(excerpt.stalls, [](const Stall& stall) { return stall.length_ms == 0; });
    }
    run.blocking = excerpt.ranked();
  }
}

void add_pools(Result& result, const std::vector<watch::PoolSample>& samples) {
  for (Run& run : result.runs) {
    watch::PoolTally tally;
    for (const watch::PoolSample& sample : samples) {
      const double at_s = (sample.at_ms - to_ms(result.began)) / 1000;
      const bool is_within = std::ranges::any_of(run.rounds, [&](const Figures& round) {
        return at_s > round.began_s && at_s <= round.began_s +
                                                   std::max(round.duration_s, round.load.seconds) +
                                                   kPoolReportS;
      });
      tally.add(is_within ? sample : watch::PoolSample{{sample.pool.name, sample.pool.threads}});
    }
    run.pool_use = tally.use();
    if (!harmed_figures(result, run) || (run.cause && run.cause <= threads::Cause::blocking_call))
      run.pool_use.users.clear();
  }
}

}  // namespace looplab::loadtests
