#include "watch/ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "loadtests/verdict/harm.h"
#include "loadtests/verdict/thresholds.h"

namespace looplab::loadtests {
namespace {

constexpr double kSpansAcrossAChart = 2000;

void add_span(std::vector<Stall>& spans, const Stall& stall, double shortest_gap_ms) {
  const double end_ms = spans.empty() ? 0 : spans.back().at_ms + spans.back().length_ms;
  if (spans.empty() || stall.at_ms - end_ms > shortest_gap_ms) return spans.push_back(stall);
  spans.back().length_ms += std::max(stall.at_ms + stall.length_ms - end_ms, 0.0);
}

// The stalls of some steps of a measurement, cut to fit them, and with the steps laid end to end.
struct Excerpt {
  void add_step(const std::vector<LoopStall>& all, double from_ms, double step_ms) {
    for (const LoopStall& stall : all) {
      const double begin_ms = std::max(stall.at_ms - from_ms, 0.0);
      const double end_ms = std::min(stall.at_ms + stall.length_ms - from_ms, step_ms);
      if (end_ms <= begin_ms) continue;
      LoopStall& part = stalls.emplace_back(LoopStall{
          {length_ms + begin_ms, end_ms - begin_ms}, stall.process, true, stall.blockers});
      for (Blocker& blocker : part.blockers) blocker.blocked_ms *= part.length_ms / stall.length_ms;
    }
    length_ms += step_ms;
  }

  Blocking ranked() const { return rank_blockers(stalls, length_ms); }

  std::vector<LoopStall> stalls;
  double length_ms = 0;
};

// A freeze belongs to the step in which it was found, for as long as it was then probed.
void add_step(Excerpt& excerpt, const Result& result, const Figures& step,
              const std::vector<LoopStall>& stalls) {
  const double frozen_until_s = step.frozen_at_s + result.liveness_probe.time_to_restart_s();
  excerpt.add_step(stalls, to_ms(result.began.time_since_epoch()) + 1000 * step.began_s,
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
    if (run.is_idle() || round.recovery == Recovery::frozen)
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

// The largest share of the kind that took the most time. The largest of all may only be the one
// that a garbage collection fell in.
const Blocker& typical_of(const std::vector<const Blocker*>& shares) {
  std::map<std::string, double> ms_by_kind;
  for (const Blocker* share : shares) ms_by_kind[share->kind] += share->blocked_ms;
  return *std::ranges::max(shares, {}, [&](const Blocker* share) {
    return std::pair{ms_by_kind[share->kind], share->blocked_ms};
  });
}

}  // namespace

std::string identity_of(const Blocker& blocker) {
  if (blocker.call.empty() && !blocker.library.empty()) return blocker.library;  // a package's own
  return fmt::format("{}:{} {} {}", blocker.file,
                     blocker.call.empty() ? blocker.function_line : blocker.line, blocker.function,
                     blocker.call);
}

Blocking rank_blockers(const std::vector<LoopStall>& stalls, double watched_ms) {
  struct Tally {
    std::vector<const Blocker*> shares;
    double blocked_ms = 0;
    std::vector<Stall> spans;
  };
  Blocking blocking{
      .blockers = std::vector<Blocker>{}, .stalls = stalls.size(), .watched_ms = watched_ms};
  std::map<std::string, Tally> tallies;
  std::set<std::uint64_t> processes;
  for (const LoopStall& stall : stalls) {
    blocking.blocked_ms += stall.length_ms;
    blocking.longest_stall_ms = std::max(blocking.longest_stall_ms, stall.length_ms);
    processes.insert(stall.process);
    for (const Blocker& share : stall.blockers) {
      Tally& tally = tallies[identity_of(share)];
      tally.shares.push_back(&share);
      tally.blocked_ms += share.blocked_ms;
      if (&share == &stall.blockers.front())
        add_span(tally.spans, stall, watched_ms / kSpansAcrossAChart);
    }
  }
  blocking.processes = processes.size();
  for (auto& [identity, tally] : tallies) {
    // A sample or two of innocent code fall within any stall.
    const Blocker& typical = typical_of(tally.shares);
    const bool stalls_by_itself = !tally.spans.empty() || typical.blocked_ms >= kUsualBudgetMs;
    if (!stalls_by_itself && tally.blocked_ms < 0.05 * blocking.blocked_ms) continue;
    Blocker& blocker = blocking.blockers->emplace_back(typical);
    blocker.blocked_ms = tally.blocked_ms;
    blocker.stalls = tally.shares.size();
    blocker.spans = std::move(tally.spans);
  }
  std::ranges::stable_sort(*blocking.blockers, std::greater{}, &Blocker::blocked_ms);
  return blocking;
}

Blocking rank_startup(const NodeWatch& watch) {
  Blocking blocking = rank_blockers(watch.stalls(true), 0);
  for (Blocker& blocker : *blocking.blockers) blocker.spans.clear();  // no timeline shows them
  return blocking;
}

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

}  // namespace looplab::loadtests
