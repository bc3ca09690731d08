#include "watch/ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace looplab::watch {
namespace {

constexpr double kSpansAcrossAChart = 2000;
constexpr double kShortestOwnStallMs = 50;
constexpr double kWeightOfCaptures = 10;  // a stall with next to none has its kind by default
constexpr double kSmallestShare = 0.05;

struct Tally {
  std::vector<const Blocker*> shares;
  double blocked_ms = 0;
  std::vector<Stall> spans;
};

void add_span(std::vector<Stall>& spans, const Stall& stall, double shortest_gap_ms) {
  const double end_ms = spans.empty() ? 0 : spans.back().at_ms + spans.back().length_ms;
  if (spans.empty() || stall.at_ms - end_ms > shortest_gap_ms) return spans.push_back(stall);
  spans.back().length_ms += std::max(stall.at_ms + stall.length_ms - end_ms, 0.0);
}

// The largest share of the kind that is best supported, and with a line if any has one. The largest
// of all may only be the one that a garbage collection fell in.
const Blocker& typical_of(const std::vector<const Blocker*>& shares) {
  std::map<std::string, double> support;
  for (const Blocker* share : shares)
    support[share->kind] += share->blocked_ms * (share->is_well_captured ? kWeightOfCaptures : 1);
  return *std::ranges::max(shares, {}, [&](const Blocker* share) {
    return std::tuple{share->line > 0, !share->kind.empty(), support[share->kind],
                      share->blocked_ms};
  });
}

// A short stall may pass without a capture, and so without a line. It joins the same call of the
// same function, if that was only ever seen on one line.
auto identities_in(const std::vector<LoopStall>& stalls) {
  const auto without_line = [](Blocker blocker) {
    blocker.line = 0;
    return identity_of(blocker);
  };
  std::map<std::string, std::set<std::string>> placed;
  for (const LoopStall& stall : stalls) {
    for (const Blocker& share : stall.blockers) {
      if (share.line > 0) placed[without_line(share)].insert(identity_of(share));
    }
  }
  return [placed = std::move(placed)](const Blocker& share) {
    const auto lines = placed.find(identity_of(share));
    return lines != placed.end() && lines->second.size() == 1 ? *lines->second.begin()
                                                              : identity_of(share);
  };
}

}  // namespace

std::string identity_of(const Blocker& blocker) {
  if (blocker.call.empty() && !blocker.library.empty()) return blocker.library;  // a package's own
  return fmt::format("{}:{} {} {}:{}", blocker.file, blocker.function_line, blocker.function,
                     blocker.call, blocker.call.empty() ? 0 : blocker.line);
}

Blocking rank_blockers(const std::vector<LoopStall>& stalls, double watched_ms) {
  Blocking blocking{
      .blockers = std::vector<Blocker>{}, .stalls = stalls.size(), .watched_ms = watched_ms};
  const auto identify = identities_in(stalls);
  std::map<std::string, Tally> tallies;
  std::set<std::uint64_t> processes;
  threads::TimeSpent time;
  for (const LoopStall& stall : stalls) {
    blocking.blocked_ms += stall.length_ms;
    if (stall.is_for_want_of_cpu) blocking.waiting_for_cpu_ms += stall.length_ms;
    blocking.longest_stall_ms = std::max(blocking.longest_stall_ms, stall.length_ms);
    time += stall.time;
    processes.insert(stall.process);
    for (const Blocker& share : stall.blockers) {
      Tally& tally = tallies[identify(share)];
      tally.shares.push_back(&share);
      tally.blocked_ms += share.blocked_ms;
      if (&share == &stall.blockers.front())
        add_span(tally.spans, stall, watched_ms / kSpansAcrossAChart);
    }
  }
  blocking.processes = processes.size();
  blocking.stall_cause = time.main_cause();
  for (auto& [identity, tally] : tallies) {
    // A sample or two of innocent code fall within any stall.
    const Blocker& typical = typical_of(tally.shares);
    const bool stalls_by_itself = !tally.spans.empty() || typical.blocked_ms >= kShortestOwnStallMs;
    if (!stalls_by_itself && tally.blocked_ms < kSmallestShare * blocking.blocked_ms) continue;
    Blocker& blocker = blocking.blockers->emplace_back(typical);
    blocker.blocked_ms = tally.blocked_ms;
    blocker.stalls = tally.shares.size();
    if (watched_ms > 0) blocker.spans = std::move(tally.spans);
  }
  std::ranges::stable_sort(*blocking.blockers, std::greater{}, &Blocker::blocked_ms);
  return blocking;
}

}  // namespace looplab::watch
